/* A governor lets the sample arm jog, slide along a table, place a part on it and pick that part up again.
 * The servos lag. */

#include "example.h"

#define LAG 0.01f

static _Alignas(STANDOFF_ALIGNMENT) char scope_storage[STANDOFF_SCOPE_BYTES_FOR(1, 1, 2)];
static _Alignas(STANDOFF_ALIGNMENT) char governor_storage[STANDOFF_GOVERNOR_BYTES(ARM_LINKS, ARM_PAIRS, 1, 0)];

static standoff_scope *scope;
static standoff_governor *governor;
static standoff_verdict verdict;
/* What the encoders read. */
static float joints[ARM_JOINTS];

/* Asks for speeds of the waist and the shoulder for some ticks. On a board, each round waits for the timer,
 * reads the encoders and sends the setpoints to the drives. */
static standoff_status jog(float waist, float shoulder, int ticks) {
  const float wanted[ARM_JOINTS] = {waist, shoulder, 0, 0, 0};
  float positions[ARM_JOINTS], speeds[ARM_JOINTS];
  while (ticks--) {
    standoff_status status = standoff_govern(governor, scope, joints, wanted, ARM_JOINTS, PERIOD, positions, speeds, &verdict);
    if (status < 0) return status;
    for (int joint = 0; joint < ARM_JOINTS; joint++) joints[joint] += (positions[joint] - joints[joint]) * (PERIOD / LAG);
  }
  return STANDOFF_OK;
}

/* The part may press 2 mm into the table. */
static int take_part(standoff_item table, standoff_item *part) {
  static const float size[3] = {0.02f}, pose[7] = {0, 0, 0.2f, 0, 0, 0, 1};
  MUST(standoff_attach(scope, STANDOFF_LINK(ARM_LINK_PALM), STANDOFF_SPHERE, size, pose, part));
  MUST(standoff_set_pair_margin(scope, *part, table, -0.002f));
  return 0;
}

int pick_and_place(standoff_robot *robot) {
  standoff_item table, part;
  static const float table_size[3] = {2, 2, 0.02f}, table_pose[7] = {0, 0, -0.02f, 0, 0, 0, 1};
  MUST(standoff_open_scope_for(scope_storage, sizeof scope_storage, 1, 1, 2, &scope));
  MUST(standoff_add_obstacle(scope, STANDOFF_BOX, table_size, table_pose, &table));
  MUST(standoff_excuse(scope, STANDOFF_LINK(ARM_LINK_BASE), table, 1));
  if (take_part(table, &part)) return 1;

#define JOINT {.speed = 1, .acceleration = 10, .following_error = 1e-4f}
  static const standoff_limits limits[ARM_JOINTS] = {JOINT, JOINT, JOINT, JOINT, {.speed = 1, .acceleration = 1, .range = {0.02f, 0.02f}}};
  static const standoff_governor_settings settings = {.margin = MARGIN, .period = PERIOD, .budget = 50000, .lag = LAG};
  joints[1] = 0.8f, joints[2] = 1.2f, joints[4] = 0.02f;
  MUST(standoff_open_governor(governor_storage, sizeof governor_storage, robot, &settings, limits, joints, ARM_JOINTS, &governor));

  MUST(standoff_set_mode(governor, STANDOFF_MODE_KEEP_PATH));
  MUST(jog(0, 1, 1500));
  if (verdict.pair[0] != part || verdict.pair[1] != table || !(verdict.gap < 0.001f)) return 10;
  show("set down at", joints[1]);

  MUST(standoff_set_mode(governor, STANDOFF_MODE_SLIDE));
  MUST(jog(0.5f, 0.1f, 1000));
  if (!(joints[0] > 0.4f)) return 11;
  MUST(jog(0, 0, 200));
  show("slid to", joints[0]);

  MUST(standoff_set_mode(governor, STANDOFF_MODE_KEEP_PATH));
  MUST(standoff_detach(scope, part));
  MUST(jog(0, 0, 50));
  if (take_part(table, &part)) return 1;
  MUST(jog(0, -0.5f, 600));
  show("lifted to", joints[1]);
  return verdict.state == STANDOFF_FREE ? 0 : 12;
}
