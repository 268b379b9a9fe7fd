// What the manual's snippets take for granted. `c/run` appends them.

#include "arm.h"
#include "cell.h"
#include "standoff.h"

void fail(), stop(), read_encoders(float *), send_setpoints(const float *, const float *);
float wait_for_tick();

void snippets(float *joints, const float *wanted) {
