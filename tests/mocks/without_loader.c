// A program that loads no library, like a CP2K that was linked with -static. It only crashes.

void Start(void) { __builtin_trap(); }
