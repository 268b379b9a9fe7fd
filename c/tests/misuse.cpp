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
alignas(STANDOFF_ALIGNMENT) static char
    governor_storage[STANDOFF_GOVERNOR_BYTES(ARM_LINKS, ARM_PAIRS, STANDOFF_MAX_ATTACHMENTS, ARM_LINKS)];
alignas(STANDOFF_ALIGNMENT) static char shape_storage[STANDOFF_SHAPE_BYTES + STANDOFF_CLOUD_BYTES(2)];
alignas(STANDOFF_ALIGNMENT) static char map_storage[STANDOFF_MAP_BYTES(33, 33, 17)];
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
  alignas(4) static char damaged[sizeof arm_model];
  std::memcpy(damaged, arm_model, sizeof damaged);
  damaged[sizeof damaged / 2] ^= 1;
  EXPECT(standoff_open_trusted_robot(other_storage, sizeof other_storage, damaged, sizeof damaged, &other) == STANDOFF_ERROR_MODEL);
  EXPECT(standoff_open_trusted_robot(other_storage, sizeof other_storage, arm_model, sizeof arm_model, &other) == STANDOFF_OK);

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

  // A small step of the first joint moves the palm as its Jacobian says.
  const standoff_item palm = STANDOFF_LINK(ARM_LINK_PALM);
  float rows[6][ARM_JOINTS], bent[ARM_JOINTS] = {0, 0.7f}, stepped[ARM_JOINTS] = {0.001f, 0.7f}, after[7];
  EXPECT(standoff_jacobian(robot, scope, bent, ARM_JOINTS - 1, palm, rows[0]) == STANDOFF_ERROR_COUNT);
  EXPECT(standoff_jacobian(robot, scope, bent, ARM_JOINTS, palm, rows[0]) == STANDOFF_OK && rows[5][0] > 0.99f);
  EXPECT(standoff_link_pose(robot, scope, bent, ARM_JOINTS, palm, pose) == STANDOFF_OK);
  EXPECT(standoff_link_pose(robot, scope, stepped, ARM_JOINTS, palm, after) == STANDOFF_OK);
  for (int axis = 0; axis < 3; axis++) EXPECT(std::fabs(after[axis] - pose[axis] - 0.001f * rows[axis][0]) < 2e-6f);

  // The least clearance on a path is no more than that at its start.
  float least, share, at_start, gradients[2 * ARM_JOINTS];
  EXPECT(standoff_least_clearance(robot, scope, joints, bent, ARM_JOINTS, 1e-3f, 10000, &least, &share, pair, gradients) == STANDOFF_OK);
  EXPECT(standoff_least_clearance(robot, scope, joints, joints, ARM_JOINTS, 1e-3f, 10000, &at_start, &share, pair, gradients) == STANDOFF_OK);
  EXPECT(least > -1 && least <= at_start + 1e-3f && at_start > 0 && STANDOFF_KIND(pair[0]) == STANDOFF_KIND_LINK);

  EXPECT(standoff_set_cell(scope, cell_model, sizeof cell_model) == STANDOFF_OK);
  EXPECT(standoff_set_own_margin(scope, -1, 0) == STANDOFF_ERROR_NUMBER && standoff_set_own_margin(scope, 0.002f, 1) == STANDOFF_OK);
  for (int held = 0; held < STANDOFF_MAX_ATTACHMENTS; held++) {
    const float aside[7] = {0, 3, 1, 0, 0, 0, 1};
    EXPECT(standoff_attach(scope, STANDOFF_LINK(ARM_LINK_TURRET), STANDOFF_BOX, size, aside, &item) == STANDOFF_OK);
  }
  standoff_monitor *monitor;
  const float brakes[ARM_JOINTS] = {10, 10, 10, 10, 10}, zeros[ARM_JOINTS] = {};
  EXPECT(standoff_open_monitor(monitor_storage, sizeof monitor_storage, robot, 0.01f, 0.001f, 0, 0, brakes, zeros, ARM_JOINTS, &monitor) == STANDOFF_ERROR_NUMBER);
  EXPECT(standoff_open_monitor(monitor_storage, sizeof monitor_storage, robot, 0.01f, 0.001f, 0.001f, 0, brakes, zeros, ARM_JOINTS, &monitor) == STANDOFF_OK);
  // The base is within its margin of the cell's table, so standing still is allowed and is not clear.
  const auto tick = [&] { return standoff_tick(monitor, scope, joints, zeros, ARM_JOINTS, &number, pair); };
  const auto stand = [&] { return standoff_check_motion(robot, scope, joints, joints, ARM_JOINTS, 0.01f, 100, &number, pair); };
  EXPECT(tick() == STANDOFF_BACKING_OUT && number == 1 && pair[1] == STANDOFF_CELL_BODY(CELL_BODY_TABLE));
  EXPECT(stand() == STANDOFF_BACKING_OUT && number == 1);
  EXPECT(standoff_excuse(scope, STANDOFF_LINK(ARM_LINK_BASE), pair[1], 1) == STANDOFF_OK);
  EXPECT(tick() == STANDOFF_CLEAR && number == 1 && stand() == STANDOFF_CLEAR);

  standoff_governor *governor;
  standoff_verdict verdict;
  standoff_governor_settings settings = {};
  standoff_limits limits[ARM_JOINTS] = {};
  for (auto &joint : limits) joint.speed = joint.acceleration = 1;
  const auto start = [&] {
    return standoff_open_governor(governor_storage, sizeof governor_storage, robot, &settings, limits, joints, ARM_JOINTS, &governor);
  };
  settings.margin = 0.01f, settings.period = 0.001f;
  EXPECT(start() == STANDOFF_ERROR_NUMBER);
  settings.budget = UINT32_MAX;
  EXPECT(start() == STANDOFF_OK);
  float positions[ARM_JOINTS], speeds[ARM_JOINTS], turn[ARM_JOINTS] = {1};
  const auto govern = [&](const float *wanted, float elapsed) {
    const standoff_status status = standoff_govern(governor, scope, joints, wanted, ARM_JOINTS, elapsed, positions, speeds, &verdict);
    std::memcpy(joints, positions, sizeof joints);
    return status;
  };
  for (int count = 0; count < 10; count++) EXPECT(govern(turn, 0.001f) == STANDOFF_CLEAR);
  const float reached = speeds[0];
  EXPECT(govern(nullptr, 0.001f) == STANDOFF_ERROR_NULL && verdict.state == STANDOFF_FAULT_INPUT && 0 < speeds[0] && speeds[0] < reached);
  EXPECT(govern(turn, 0.01f) == STANDOFF_ERROR_FAULT && verdict.state == STANDOFF_FAULT_LATE);
  EXPECT(standoff_reset_governor(governor, joints, ARM_JOINTS) == STANDOFF_OK && govern(turn, 0.001f) == STANDOFF_CLEAR);
  EXPECT(standoff_set_speed(scope, STANDOFF_CLOUD(0), 0, 9) == STANDOFF_OK && govern(turn, 0.001f) == STANDOFF_ERROR_FAULT);
  EXPECT(verdict.state == STANDOFF_FAULT_STALE);
  EXPECT(standoff_tick(monitor, scope, joints, nullptr, ARM_JOINTS, &number, pair) == STANDOFF_ERROR_NULL && number == 0);
  EXPECT(standoff_detach(scope, item) == STANDOFF_OK && standoff_detach(scope, item) == STANDOFF_ERROR_ITEM);

  // Attachments come off in any order, and the rest keep their codes and their rules.
  standoff_item first, second, ball;
  const float ahead[7] = {5, 0, 0.1f, 0, 0, 0, 1}, large[3] = {0.3f};
  EXPECT(standoff_open_scope_for(scope_storage, STANDOFF_SCOPE_BYTES_FOR(1, 2, 1), 1, 2, 1, &scope) == STANDOFF_OK);
  EXPECT(standoff_add_obstacle(scope, STANDOFF_SPHERE, large, ahead, &ball) == STANDOFF_OK);
  EXPECT(standoff_attach(scope, STANDOFF_LINK(ARM_LINK_BASE), STANDOFF_BOX, size, far, &first) == STANDOFF_OK);
  EXPECT(standoff_attach(scope, STANDOFF_LINK(ARM_LINK_BASE), STANDOFF_BOX, size, far, &second) == STANDOFF_OK);
  EXPECT(standoff_excuse(scope, second, ball, 1) == STANDOFF_OK && check() == STANDOFF_NOT_CLEAR && pair[0] == first);
  EXPECT(standoff_detach(scope, first) == STANDOFF_OK && check() == STANDOFF_CLEAR);
  EXPECT(standoff_attach(scope, STANDOFF_LINK(ARM_LINK_BASE), STANDOFF_BOX, size, far, &item) == STANDOFF_OK && item != first);
  EXPECT(standoff_move_attachment(scope, first, far) == STANDOFF_ERROR_ITEM && check() == STANDOFF_NOT_CLEAR && pair[0] == item);
  EXPECT(standoff_set_layers(scope, ball, 2) == STANDOFF_OK && standoff_set_mask(scope, 1) == STANDOFF_OK && check() == STANDOFF_CLEAR);

  // The cell's table, as a tool, lies just under the base and cuts the arm once it is raised.
  standoff_shape *shape;
  const float raised[7] = {0, 0, 0.3f, 0, 0, 0, 1};
  EXPECT(standoff_open_shape(shape_storage, STANDOFF_SHAPE_BYTES, cell_model, sizeof cell_model, CELL_BODY_TABLE, &shape) == STANDOFF_OK);
  EXPECT(standoff_detach(scope, item) == STANDOFF_OK);
  EXPECT(standoff_attach_shape(scope, STANDOFF_LINK(ARM_LINK_BASE), shape, raised, &item) == STANDOFF_OK);
  EXPECT(check() == STANDOFF_NOT_CLEAR && pair[1] == item && standoff_detach(scope, item) == STANDOFF_OK);

  // Two sensors: a cloud, and a map that is unknown until the space round the robot is declared free.
  standoff_map *map;
  const float low[3] = {-1.6f, -1.6f, -0.4f}, high[3] = {1.6f, 1.6f, 1.2f}, origin[7] = {0, 0, 0, 0, 0, 0, 1};
  EXPECT(standoff_open_cloud(shape_storage, sizeof shape_storage, points, 2, 0.01f, &shape) == STANDOFF_OK);
  EXPECT(standoff_set_seen(scope, 1, shape, far) == STANDOFF_ERROR_ITEM);
  EXPECT(standoff_detach(scope, second) == STANDOFF_OK && standoff_set_seen(scope, 0, shape, far) == STANDOFF_OK);
  EXPECT(standoff_open_map(map_storage, sizeof map_storage, low, high, 0.1f, 0, &map, &shape) == STANDOFF_OK);
  EXPECT(standoff_set_seen(scope, 1, shape, origin) == STANDOFF_OK && check() == STANDOFF_NOT_CLEAR && pair[1] == STANDOFF_CLOUD(1));
  const standoff_robot_pose start_pose = {robot, scope, joints, ARM_JOINTS, 0.35f};
  EXPECT(standoff_declare_free(map, &start_pose) == STANDOFF_OK && check() == STANDOFF_CLEAR);
  // A sensor 1 m behind the base sees something there, which is the robot only if it is told so.
  const standoff_depth_camera camera = {2, 2, {50, 50}, {0.5f, 0.5f}, 0.01f};
  const uint16_t depths[4] = {1000, 1000, 1000, 1000};
  const float behind[7] = {-1, 0, 0.05f, 0, 0, 0, 1};
  EXPECT(standoff_add_depth(map, depths, 4, &camera, behind, &start_pose) == STANDOFF_OK && check() == STANDOFF_CLEAR);
  EXPECT(standoff_add_depth(map, depths, 3, &camera, behind, nullptr) == STANDOFF_ERROR_COUNT);
  EXPECT(standoff_add_depth(map, depths, 4, &camera, behind, nullptr) == STANDOFF_OK && check() == STANDOFF_NOT_CLEAR);

  standoff_text name;
  standoff_joint_info info;
  EXPECT(standoff_find_link(robot, "palm", &item) == STANDOFF_OK && item == STANDOFF_LINK(ARM_LINK_PALM));
  EXPECT(standoff_name(robot, scope, item, &name) == STANDOFF_OK && name.length == 4 && std::memcmp(name.text, "palm", 4) == 0);
  EXPECT(standoff_joint(robot, ARM_JOINT_WAIST, &info) == STANDOFF_OK && info.name.length == 5 && info.low < info.high);
  EXPECT(standoff_joint(robot, ARM_JOINTS, &info) == STANDOFF_ERROR_ITEM && std::strchr(standoff_version(), '.'));
  return failures;
}
