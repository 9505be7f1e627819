$(OUT)/libanswer.a: $(OUT)/answer.o
	rm -f $@
	$(AR) rc $@ $^

$(OUT)/%.o: %.c
	@mkdir -p $(OUT)
	$(CC) $(CFLAGS) -c $< -o $@

-include $(OUT)/answer.d
