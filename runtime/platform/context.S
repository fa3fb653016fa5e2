// The three things that C++ cannot say: switch stacks, borrow a stack, and save every register.
// System V x86-64. There is no GNU property note, which keeps shadow stacks off in the process.

#include <stwlab/detail/check_abi.h>

.macro FUNCTION name
  .globl \name
  .type \name, @function
  .p2align 4
\name:
  .cfi_startproc
.endm

.macro END name
  .cfi_endproc
  .size \name, . - \name
.endm

.macro SAVE register
  pushq \register
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset \register, 0
.endm

.macro RESTORE register
  popq \register
  .cfi_adjust_cfa_offset -8
  .cfi_restore \register
.endm

  .text

// void stw_switch_stack(void** save, void* resume)
// The frame that it leaves is SavedFrame in context.cc. It ends in `ret`, where Boost.Context
// jumps, so that the CPU's return predictor stays in step across a switch.
  .hidden stw_switch_stack
FUNCTION stw_switch_stack
  SAVE %rbp
  SAVE %rbx
  SAVE %r12
  SAVE %r13
  SAVE %r14
  SAVE %r15
  subq $8, %rsp
  .cfi_adjust_cfa_offset 8
  stmxcsr (%rsp)
  fnstcw 4(%rsp)
  movl (%rsp), %ecx
  movzwl 4(%rsp), %edx
  // Leave the stack before publishing it: a signal must not land on one that another thread runs.
  movq %rsp, %rax
  movq %rsi, %rsp
  movq %rax, (%rdi)
  cmpl (%rsp), %ecx
  je 1f
  ldmxcsr (%rsp)
1:
  cmpw 4(%rsp), %dx
  je 2f
  fldcw 4(%rsp)
2:
  addq $8, %rsp
  .cfi_adjust_cfa_offset -8
  RESTORE %r15
  RESTORE %r14
  RESTORE %r13
  RESTORE %r12
  RESTORE %rbx
  RESTORE %rbp
  ret
END stw_switch_stack

// The outermost frame of a new stack. The function to run is in %rbx.
  .hidden stw_begin_stack
FUNCTION stw_begin_stack
  .cfi_undefined %rip
  call *%rbx
  ud2
END stw_begin_stack

// void stw_call_on_stack(void* argument, void (*function)(void*), void* top)
  .hidden stw_call_on_stack
FUNCTION stw_call_on_stack
  SAVE %rbp
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  andq $-16, %rdx
  movq %rdx, %rsp
  call *%rsi
  movq %rbp, %rsp
  .cfi_def_cfa_register %rsp
  RESTORE %rbp
  ret
END stw_call_on_stack

// The slow path of every check. The caller has stepped over its red zone, and expects every
// register back. They are all left on the stack, where the collector looks for roots.
// `unannounced` is the part of that step which the caller's unwind tables leave out.
.macro SLOW_PATH name, unannounced
FUNCTION \name
  .cfi_def_cfa_offset 8 + \unannounced
  .cfi_offset %rip, -8 - \unannounced
  SAVE %rbp
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  pushq %rax
  // The stopper has just written this line; fetch it while the registers are being saved.
  movq stw_stop_epoch@GOTPCREL(%rip), %rax
  prefetcht0 (%rax)
  pushq %rcx
  pushq %rdx
  pushq %rsi
  pushq %rdi
  pushq %r8
  pushq %r9
  pushq %r10
  pushq %r11

  subq stw_xsave_bytes(%rip), %rsp
  andq $-64, %rsp
  // xrstor faults unless the unwritten part of the 64-byte header is zero.
  xorl %edx, %edx
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
  movq %rdx, \offset(%rsp)
  .endr
  movl stw_xsave_mask(%rip), %eax
  cmpb $0, stw_xsave_compacts(%rip)
  je 1f
  xsavec64 (%rsp)
  jmp 2f
1:
  testl %eax, %eax
  jz 4f
  xsave64 (%rsp)
2:
  // The ABI has the x87 stack empty at a call. Byte 4 has a bit for each register in use, and is
  // written only if bit 0 of the header is set.
  testb $1, 512(%rsp)
  jz 3f
  cmpb $0, 4(%rsp)
  je 3f
  emms
3:
  // The caller's stack pointer is above %rbp, the return address and the red zone.
  leaq 16 + STW_RED_ZONE_BYTES(%rbp), %rdi
  call stw_answer_check

  movl stw_xsave_mask(%rip), %eax
  testl %eax, %eax
  jz 5f
  xorl %edx, %edx
  xrstor64 (%rsp)
6:
  // The save skips parts of its area, and our frames below it have gaps. A dead pointer in either
  // would be a root at every stop. They are wiped only now, where no stop waits for it.
  leaq -512(%rsp), %rdi
  leaq -72(%rbp), %rcx
  subq %rdi, %rcx
  xorl %eax, %eax
  rep stosb
  leaq -72(%rbp), %rsp
  popq %r11
  popq %r10
  popq %r9
  popq %r8
  popq %rdi
  popq %rsi
  popq %rdx
  popq %rcx
  popq %rax
  .cfi_remember_state
  .cfi_def_cfa_register %rsp
  RESTORE %rbp
  ret $(STW_RED_ZONE_BYTES)

  // A CPU without XSAVE, such as QEMU's default one, has only x87 and SSE registers.
  .cfi_restore_state
4:
  fxsave64 (%rsp)
  emms
  jmp 3b
5:
  fxrstor64 (%rsp)
  jmp 6b
END \name
.endm

SLOW_PATH stw_morestack, 0

// Entered from a page poll, for which the fault handler has made the step and the call.
  .hidden stw_morestack_from_poll
SLOW_PATH stw_morestack_from_poll, STW_RED_ZONE_BYTES

  .section .note.GNU-stack, "", @progbits
