// The header is C++ too, every function refuses what it can see to be wrong, and the macros give
// enough storage for the fullest scope.

#include <cmath>
#include <cstdio>
#include <cstring>

#include "arm.h"
#include "cell.h"
#include "standoff.h"

static int failures;

#define EXPECT(holds) if (!(holds)) std::printf("line %d: %s\n", __LINE__, #holds), failures++

alignas(STANDOFF_ALIGNMENT) static char robot_storage[STANDOFF_ROBOT_BYTES(ARM_LINKS)];
alignas(STANDOFF_ALIGNMENT) static char other_storage[STANDOFF_ROBOT_BYTES(ARM_LINKS)];
alignas(STANDOFF_ALIGNMENT) static char scope_storage[STANDOFF_SCOPE_BYTES];
alignas(STANDOFF_ALIGNMENT) static char other_scope_storage[STANDOFF_SCOPE_BYTES];
alignas(STANDOFF_ALIGNMENT) static char
    monitor_storage[STANDOFF_MONITOR_BYTES(ARM_LINKS, ARM_PAIRS, STANDOFF_MAX_ATTACHMENTS, ARM_LINKS)];
alignas(float) static char cloud_storage[STANDOFF_CLOUD_BYTES(2)];

int main() {
  standoff_robot *robot, *other;
  const auto open = [&](char *storage, size_t bytes, const void *model, size_t model_bytes) {
    return standoff_open_robot(storage, bytes, model, model_bytes, &robot);
  };
  EXPECT(open(nullptr, sizeof robot_storage, arm_model, sizeof arm_model) == STANDOFF_ERROR_NULL && !robot);
  EXPECT(open(robot_storage + 4, sizeof robot_storage - 4, arm_model, sizeof arm_model) == STANDOFF_ERROR_MISALIGNED);
  EXPECT(open(robot_storage, 400, arm_model, sizeof arm_model) == STANDOFF_ERROR_STORAGE);
  EXPECT(open(robot_storage, sizeof robot_storage, arm_model, sizeof arm_model - 4) == STANDOFF_ERROR_MODEL);
  EXPECT(open(robot_storage, sizeof robot_storage, cell_model, sizeof cell_model) == STANDOFF_ERROR_MODEL);
  EXPECT(open(robot_storage, sizeof robot_storage, arm_model, sizeof arm_model) == STANDOFF_OK);
  EXPECT(standoff_open_robot(other_storage, sizeof other_storage, arm_model, sizeof arm_model, &other) == STANDOFF_OK);

  standoff_scope *scope, *other_scope;
  EXPECT(standoff_open_scope(scope_storage, sizeof scope_storage, &scope) == STANDOFF_OK);
  EXPECT(standoff_open_scope(other_scope_storage, sizeof other_scope_storage, &other_scope) == STANDOFF_OK);
  standoff_item pair[2], item;
  float joints[ARM_JOINTS] = {0, 0.3f, 0.6f, 0, 0.02f}, number;
  const auto check = [&] { return standoff_check_pose(robot, scope, joints, ARM_JOINTS, 0.01f, pair); };
  EXPECT(check() == STANDOFF_CLEAR);
  EXPECT(standoff_check_pose(robot, scope, joints, ARM_JOINTS - 1, 0.01f, pair) == STANDOFF_ERROR_COUNT);
  EXPECT(standoff_check_pose(robot, scope, joints, ARM_JOINTS, NAN, pair) == STANDOFF_ERROR_NUMBER);
  EXPECT(standoff_check_pose(robot, scope, nullptr, ARM_JOINTS, 0.01f, pair) == STANDOFF_ERROR_NULL);
  EXPECT(standoff_check_pose(robot, nullptr, joints, ARM_JOINTS, 0.01f, pair) == STANDOFF_ERROR_NULL);
  EXPECT(standoff_check_pose((standoff_robot *)scope, scope, joints, ARM_JOINTS, 0.01f, pair) == STANDOFF_ERROR_HANDLE);

  const float size[3] = {0.01f, 0.01f, 0.01f}, here[7] = {0, 0, 0.1f, 0, 0, 0, 1}, far[7] = {5, 0, 0, 0, 0, 0, 1};
  EXPECT(standoff_add_obstacle(scope, 99, size, here, &item) == STANDOFF_ERROR_ITEM);
  EXPECT(standoff_add_obstacle(scope, STANDOFF_BOX, size, here, &item) == STANDOFF_OK);
  EXPECT(check() == STANDOFF_NOT_CLEAR && pair[1] == item && STANDOFF_KIND(pair[0]) == STANDOFF_KIND_LINK);
  EXPECT(standoff_move_obstacle(scope, item, far) == STANDOFF_OK && check() == STANDOFF_CLEAR);
  EXPECT(standoff_remove_obstacle(scope, item) == STANDOFF_OK);
  const standoff_item removed = item;
  for (int count = 0; count < STANDOFF_MAX_OBSTACLES; count++) {
    EXPECT(standoff_add_obstacle(scope, STANDOFF_SPHERE, size, far, &item) == STANDOFF_OK);
  }
  EXPECT(standoff_add_obstacle(scope, STANDOFF_SPHERE, size, far, &item) == STANDOFF_ERROR_FULL);
  EXPECT(standoff_move_obstacle(scope, removed, far) == STANDOFF_ERROR_ITEM);

  float points[6] = {0, 0, 0, NAN, 0, 0};
  const auto see = [&](const float *pose) { return standoff_set_cloud(scope, points, 2, 0.01f, pose, cloud_storage, sizeof cloud_storage); };
  EXPECT(see(far) == STANDOFF_ERROR_NUMBER && check() == STANDOFF_ERROR_NUMBER);
  points[3] = 1;
  EXPECT(see(here) == STANDOFF_OK && check() == STANDOFF_NOT_CLEAR && pair[1] == STANDOFF_KIND_CLOUD);
  int visits = 0;
  float gradient[ARM_JOINTS];
  const auto count = [](void *visits, const standoff_item *, float, const float *, const float *) { ++*(int *)visits; };
  EXPECT(standoff_near_pairs(robot, scope, joints, ARM_JOINTS, 0.01f, gradient, count, &visits) == STANDOFF_NOT_CLEAR && visits > 0);
  EXPECT(see(far) == STANDOFF_OK);

  EXPECT(standoff_set_other_robot(scope, robot, other_scope, joints, ARM_JOINTS) == STANDOFF_OK && check() == STANDOFF_ERROR_HANDLE);
  EXPECT(standoff_set_other_robot(scope, other, other_scope, joints, ARM_JOINTS) == STANDOFF_OK);
  EXPECT(check() == STANDOFF_NOT_CLEAR && STANDOFF_KIND(pair[1]) == STANDOFF_KIND_OTHER_LINK);
  EXPECT(standoff_set_base(other_scope, far) == STANDOFF_OK && check() == STANDOFF_CLEAR);
  float pose[7];
  EXPECT(standoff_link_pose(other, other_scope, joints, ARM_JOINTS, STANDOFF_LINK(ARM_LINK_BASE), pose) == STANDOFF_OK);
  EXPECT(std::memcmp(pose, far, sizeof pose) == 0);

  EXPECT(standoff_set_cell(scope, cell_model, sizeof cell_model) == STANDOFF_OK);
  EXPECT(standoff_set_own_margin(scope, -1, 0) == STANDOFF_ERROR_NUMBER && standoff_set_own_margin(scope, 0.002f, 1) == STANDOFF_OK);
  for (int held = 0; held < STANDOFF_MAX_ATTACHMENTS; held++) {
    EXPECT(standoff_attach(scope, STANDOFF_LINK(ARM_LINK_TURRET), STANDOFF_BOX, size, far, &item) == STANDOFF_OK);
  }
  standoff_monitor *monitor;
  const float brakes[ARM_JOINTS] = {10, 10, 10, 10, 10}, zeros[ARM_JOINTS] = {};
  EXPECT(standoff_open_monitor(monitor_storage, sizeof monitor_storage, robot, 0.01f, 0.001f, 0, 0, brakes, zeros, ARM_JOINTS, &monitor) == STANDOFF_ERROR_NUMBER);
  EXPECT(standoff_open_monitor(monitor_storage, sizeof monitor_storage, robot, 0.01f, 0.001f, 0.001f, 0, brakes, zeros, ARM_JOINTS, &monitor) == STANDOFF_OK);
  EXPECT(standoff_tick(monitor, scope, joints, zeros, ARM_JOINTS, &number, pair) == STANDOFF_CLEAR && number == 1);
  EXPECT(standoff_tick(monitor, scope, joints, nullptr, ARM_JOINTS, &number, pair) == STANDOFF_ERROR_NULL && number == 0);
  EXPECT(standoff_detach(scope, item) == STANDOFF_OK && standoff_detach(scope, item) == STANDOFF_ERROR_ITEM);
  return failures;
}
