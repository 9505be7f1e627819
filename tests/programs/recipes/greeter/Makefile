# Wrong on purpose: main.o does not wait for version.h.
all: version.h greeter

version.h: VERSION
	sed 's/.*/#define VERSION "&"/' VERSION >$@

main.o: main.c
	cc -c main.c -o $@

greeter: main.o
	cc main.o -o $@
