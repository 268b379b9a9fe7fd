/* What the parts of the example share. */

#include "arm.h"
#include "standoff.h"

#define MARGIN 0.002f
#define PERIOD 0.001f
#define MUST(call) if ((call) != STANDOFF_OK) return print("failed: " #call "\n"), 1

void print(const char *text);
/* Prints the bits of a number. */
void show(const char *name, float value);
int pick_and_place(standoff_robot *robot);
