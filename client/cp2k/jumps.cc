// The exported symbols. Each asks rankmux_jump_target of hooks.cc where to go, and jumps there with
// its arguments untouched. Its second name, __wrap_NAME, is for programs that were linked with
// cp2k-wrap.flags.
//
// Each processor has two macros. `enter_with` goes to .Ljump with the number of a Symbol in a
// scratch register. `jump_on` does the rest, and keeps every register that can hold an argument.

#define SEAM(function)
#define HOOK(symbol) "hook " #symbol "\n"
#define IMPORT(symbol) ".set index, index + 1\n"

asm(
#if defined(__x86_64__)
    R"(
  .macro enter_with number
    mov $\number, %r11d
    jmp .Ljump
  .endm
  .macro jump_on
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
  .endm
)"
#elif defined(__aarch64__)
    // x8 has the address of a large result. With branch protection, a function is entered by x16.
    R"(
  .macro enter_with number
    hint 34  // bti c
    mov x9, \number
    b .Ljump
  .endm
  .macro jump_on
    stp x29, x30, [sp, -224]!
    mov x29, sp
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
      str x\n, [sp, 16 + 8*\n]
      str q\n, [sp, 96 + 16*\n]
    .endr
    str x8, [sp, 80]
    mov x0, x9
    bl rankmux_jump_target
    mov x16, x0
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
      ldr x\n, [sp, 16 + 8*\n]
      ldr q\n, [sp, 96 + 16*\n]
    .endr
    ldr x8, [sp, 80]
    ldp x29, x30, [sp], 224
    br x16
  .endm
)"
#else
#error "the jumps of the CP2K shim are written for x86-64 and AArch64"
#endif
    R"(
  .pushsection .text
  .balign 4
  .set index, 0
  .macro hook name
    .globl \name, __wrap_\name
    .type \name, %function
    .type __wrap_\name, %function
    \name: __wrap_\name:
    enter_with index
    .set index, index + 1
  .endm
)"
#include "client/cp2k/hooks.def"
    R"(
.Ljump:
  jump_on
  .popsection
)");
