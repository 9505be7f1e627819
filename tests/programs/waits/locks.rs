//! A thread waits for a Mutex.
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

static ACCOUNTS: Mutex<()> = Mutex::new(());

#[inline(never)]
fn site() {
    let start = Instant::now();
    let _guard = ACCOUNTS.lock();
    println!("locks::site {}", start.elapsed().as_nanos());
}

fn main() {
    let guard = ACCOUNTS.lock();
    let teller = thread::spawn(site);
    thread::sleep(Duration::from_millis(250));
    drop(guard);
    teller.join().unwrap();
}
