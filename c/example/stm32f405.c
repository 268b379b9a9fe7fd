/* The least start-up code that runs the example in QEMU. A real project has its vendor's. */

#include <stddef.h>
#include <stdint.h>

int main(void);
extern volatile char bss_start[], bss_end[];

static void semihost(uint32_t operation, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char *text) {
  enum { SYS_WRITE0 = 0x04 };
  semihost(SYS_WRITE0, (uintptr_t)text);
}

/* The compiler may call these, and there is no C library here. */
void *memset(void *to, int value, size_t count) {
  for (volatile char *byte = to; count--;) *byte++ = (char)value;
  return to;
}

void *memcpy(void *to, const void *from, size_t count) {
  for (size_t place = 0; place < count; place++) ((volatile char *)to)[place] = ((const char *)from)[place];
  return to;
}

void reset(void) {
  enum { SYS_EXIT = 0x18, SUCCESS = 0x20026, FAILURE = 0x20023 };
  /* The FPU is off until the coprocessor access register allows it. */
  *(volatile uint32_t *)0xe000ed88 |= 0xf << 20;
  __asm__ volatile("dsb; isb");
  for (volatile char *byte = bss_start; byte < bss_end; byte++) *byte = 0;
  semihost(SYS_EXIT, main() == 0 ? SUCCESS : FAILURE);
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {reset};
