export CFLAGS = -MMD -MP
export OUT = out

.PHONY: all library app
all: library app
app: library

library app:
	$(MAKE) -C $@
