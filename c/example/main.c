/* Guards the sample arm in its cell. It prints the bits of each answer, and `c/run` compares them with
 * those of the same program in Rust, `tests/examples/c_twin.rs`. */

#include "cell.h"
#include "example.h"

static _Alignas(STANDOFF_ALIGNMENT) char robot_storage[STANDOFF_ROBOT_BYTES(ARM_LINKS)];
static _Alignas(STANDOFF_ALIGNMENT) char scope_storage[STANDOFF_SCOPE_BYTES];
static _Alignas(STANDOFF_ALIGNMENT) char monitor_storage[STANDOFF_MONITOR_BYTES(ARM_LINKS, ARM_PAIRS, 1, 0)];

void show(const char *name, float value) {
  union { float value; uint32_t bits; } number = {value};
  char digits[] = " 00000000\n";
  for (int place = 8; place > 0; place--, number.bits >>= 4) digits[place] = "0123456789abcdef"[number.bits & 15];
  print(name);
  print(digits);
}

int main(void) {
  standoff_robot *robot;
  standoff_scope *scope;
  MUST(standoff_open_robot(robot_storage, sizeof robot_storage, arm_model, sizeof arm_model, &robot));
  MUST(standoff_open_scope(scope_storage, sizeof scope_storage, &scope));
  MUST(standoff_set_cell(scope, cell_model, sizeof cell_model));
  MUST(standoff_excuse(scope, STANDOFF_LINK(ARM_LINK_BASE), STANDOFF_CELL_BODY(CELL_BODY_TABLE), 1));

  standoff_item post, tool, pair[2];
  const float post_size[3] = {0.02f, 0.02f, 0.5f}, post_pose[7] = {0.0f, 0.25f, 0.5f, 0, 0, 0, 1};
  const float tool_size[3] = {0.02f}, tool_pose[7] = {0, 0, 0.2f, 0, 0, 0, 1};
  MUST(standoff_add_obstacle(scope, STANDOFF_BOX, post_size, post_pose, &post));
  MUST(standoff_attach(scope, STANDOFF_LINK(ARM_LINK_PALM), STANDOFF_SPHERE, tool_size, tool_pose, &tool));

  float joints[ARM_JOINTS] = {0.0f, 0.3f, 0.6f, 0.0f, 0.02f}, answer;
  if (standoff_check_pose(robot, scope, joints, ARM_JOINTS, MARGIN, pair) != STANDOFF_CLEAR) return 2;
  if (standoff_clearance(robot, scope, joints, ARM_JOINTS, &answer, pair) != STANDOFF_CLEAR) return 3;
  show("clearance", answer);

  const float target[ARM_JOINTS] = {2.5f, 0.3f, 0.6f, 0.0f, 0.02f};
  if (standoff_check_motion(robot, scope, joints, target, ARM_JOINTS, MARGIN, 1000, &answer, pair) != STANDOFF_NOT_CLEAR) return 4;
  show("clear until", answer);

  const float origin[3] = {0.0f, 0.0f, 0.3f}, direction[3] = {1.0f, 0.1f, 0.0f};
  if (standoff_cast_ray(scope, origin, direction, 5.0f, &answer, pair) < 0) return 5;
  show("range", answer);

  /* The control loop: turn the waist at 1 rad/s until the post is in the way. */
  standoff_monitor *monitor;
  const float decelerations[ARM_JOINTS] = {10, 10, 10, 10, 10}, errors[ARM_JOINTS] = {1e-4f, 1e-4f, 1e-4f, 1e-4f, 0};
  const float speeds[ARM_JOINTS] = {1.0f};
  MUST(standoff_open_monitor(monitor_storage, sizeof monitor_storage, robot, MARGIN, PERIOD, 2 * PERIOD, 0.0f,
                             decelerations, errors, ARM_JOINTS, &monitor));
  MUST(standoff_set_budget(scope, 60000));
  float ramp = 0, speed = 0;
  for (int tick = 0; tick < 2500; tick++) {
    float share;
    if (standoff_tick(monitor, scope, joints, speeds, ARM_JOINTS, &share, pair) < 0) return 6;
    /* The drive ramps to that share of the speed, and the joint lags by 30 ms. */
    const float change = share * speeds[0] - ramp, most = decelerations[0] * PERIOD;
    ramp += change > most ? most : change < -most ? -most : change;
    speed += (ramp - speed) * (PERIOD / 0.03f);
    joints[ARM_JOINT_WAIST] += speed * PERIOD;
  }
  show("stopped at", joints[ARM_JOINT_WAIST]);
  return pair[1] == post ? pick_and_place(robot) : 7;
}
