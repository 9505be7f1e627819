// Allocates and waits in functions of its own, and in the standard library below them.
const kept = [];

function hoard() {
    kept.push(Buffer.allocUnsafeSlow(20 << 10));
}

function nap() {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150);
}

function outer() {
    for (let i = 0; i < 3000; i++) hoard();
    if (process.argv.includes("wait")) nap();
}

console.log(process.pid);
outer();
