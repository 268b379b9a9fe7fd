# Builds the example for an STM32F405, or with -DCMAKE_TOOLCHAIN_FILE left out, for the host.
#   STANDOFF_LIBRARY  libstandoff.a, which c/build makes for the same target
#   STANDOFF_COMMAND  the standoff command, which bakes the models
cmake_minimum_required(VERSION 3.20)
project(standoff_example C)

set(ROOT ${CMAKE_CURRENT_SOURCE_DIR}/../..)
add_custom_command(OUTPUT arm.h DEPENDS ${ROOT}/samples/arm.urdf ${STANDOFF_COMMAND}
  COMMAND ${STANDOFF_COMMAND} robot bake ${ROOT}/samples/arm.urdf -o arm.h)
add_custom_command(OUTPUT cell.h DEPENDS ${ROOT}/firmware-example/cell/cell.json ${STANDOFF_COMMAND}
  COMMAND ${STANDOFF_COMMAND} bake ${ROOT}/firmware-example/cell/cell.json -o cell.h)

add_executable(example main.c pick.c arm.h cell.h)
target_include_directories(example PRIVATE ${ROOT}/c/include ${CMAKE_CURRENT_BINARY_DIR})
# A fused multiply and add rounds once where Rust rounds twice, so the inputs would differ.
target_compile_options(example PRIVATE -std=c11 -O2 -Wall -Wextra -Werror -ffp-contract=off)
target_link_libraries(example ${STANDOFF_LIBRARY})
target_link_options(example PRIVATE -Wl,--gc-sections)

if(CMAKE_CROSSCOMPILING)
  target_sources(example PRIVATE stm32f405.c)
  target_link_options(example PRIVATE -nostdlib -T${CMAKE_CURRENT_SOURCE_DIR}/stm32f405.ld)
else()
  target_sources(example PRIVATE host.c)
endif()
