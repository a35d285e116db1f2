// The exported symbols. Each asks rankmux_jump_target of hooks.cc where to go, and jumps there with
// its arguments untouched. Its second name, __wrap_NAME, is for programs that were linked with
// cp2k-wrap.flags.

#ifndef __x86_64__
#error "the jumps of the CP2K shim are written for x86-64"
#endif

#define SEAM(function)
#define HOOK(symbol) "hook " #symbol "\n"
#define IMPORT(symbol) ".set index, index + 1\n"

asm(R"(
  .pushsection .text
  .set index, 0  # The number of the Symbol.
  .macro hook name
    .globl \name, __wrap_\name
    .type \name, @function
    .type __wrap_\name, @function
    \name: __wrap_\name:
    mov $index, %r11d
    jmp .Ljump
    .set index, index + 1
  .endm
)"
#include "client/cp2k/hooks.def"
    R"(
.Ljump:  # Keeps every register that can hold an argument.
  .irp r, r11, rdi, rsi, rdx, rcx, r8, r9
    push %\r
  .endr
  sub $128, %rsp
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16*\n(%rsp)
  .endr
  mov %r11, %rdi
  call rankmux_jump_target
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16*\n(%rsp), %xmm\n
  .endr
  add $128, %rsp
  .irp r, r9, r8, rcx, rdx, rsi, rdi, r11
    pop %\r
  .endr
  jmp *%rax
  .popsection
)");
