ARCHIVE = ../library/$(OUT)/libanswer.a

all: version.h $(OUT)/app

$(OUT)/app: $(OUT)/main.o $(ARCHIVE)
	$(CC) $< -L../library/$(OUT) -lanswer -o $@

$(OUT)/main.o: version.h

$(OUT)/%.o: %.c | $(OUT)
	$(CC) $(CFLAGS) -c $< -o $@

$(OUT):
	mkdir $@

version.h: version.txt
	sed "s/^/#define VERSION /" $< >$@.new
	mv $@.new $@

-include $(wildcard $(OUT)/*.d)
