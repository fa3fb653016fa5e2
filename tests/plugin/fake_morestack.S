// Keeps stw_morestack's side of the bargain, and calls on_check with the address of the check.
// The subjects use no register that fxsave does not save.

  .text
  .globl stw_morestack
  .type stw_morestack, @function
stw_morestack:
  .cfi_startproc
  .cfi_def_cfa_offset 136
  .cfi_offset %rip, -136
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %rbp, 0
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
  push %\register
  .endr
  sub $512, %rsp
  and $-16, %rsp
  fxsave (%rsp)

  mov 8(%rbp), %rdi
  call on_check@PLT

  fxrstor (%rsp)
  lea -72(%rbp), %rsp
  .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
  pop %\register
  .endr
  pop %rbp
  .cfi_def_cfa %rsp, 136
  .cfi_restore %rbp
  ret $128
  .cfi_endproc
  .size stw_morestack, . - stw_morestack

  .section .note.GNU-stack, "", @progbits
