/* C++'s operator new and operator delete. */
#pragma once

/* Finds the next operators. It must run before the program can load a library. */
void wrap_new_start(void);
