// Preloaded, it lets a real CP2K pass for a release that the shim does not know yet.

#include <stdio.h>

// NOLINTNEXTLINE(readability-identifier-naming)
void cp2k_get_version(char* text, int capacity) { snprintf(text, capacity, "CP2K version 2099.1"); }
