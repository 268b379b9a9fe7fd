MEMORY
{
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1024K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}

ENTRY(reset)

SECTIONS
{
  .text : { LONG(ORIGIN(RAM) + LENGTH(RAM)) KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .bss (NOLOAD) : { bss_start = .; *(.bss*) bss_end = .; } > RAM
  .data : { *(.data*) } > RAM AT > FLASH
  /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) }
}

ASSERT(SIZEOF(.data) == 0, "this start-up code does not copy initialised data")
