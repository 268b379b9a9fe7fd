// Finds the leaves that touch a box by walking the tree from left to right, with no stack.
//
// A walk can start at any leaf, so one that runs out of steps or of room for pairs leaves the rest
// of its leaves as tasks for the next round.

struct Params {
    leaves: u32,
    tasks: u32,
    // Whether the tasks are in the buffer; in the first round each query is one.
    resumed: u32,
    // Whether the queries are `others`, and not the leaves themselves.
    between: u32,
    pair_room: u32,
    task_room: u32,
}

// A query, and the leaves from `first` up to `end` that it has yet to meet.
struct Task {
    query: u32,
    first: u32,
    end: u32,
}

struct Counters {
    // May pass `pair_room`; the pairs beyond it are found again.
    pairs: atomic<u32>,
    tasks: atomic<u32>,
    extra_tasks: atomic<u32>,
    groups: atomic<u32>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> others: array<Proxy>;
@group(0) @binding(2) var<storage> leaves: array<Node>;
@group(0) @binding(3) var<storage> branches: array<Node>;
@group(0) @binding(4) var<storage> ends: array<u32>;
@group(0) @binding(5) var<storage> tasks: array<Task>;
@group(0) @binding(6) var<storage, read_write> next_tasks: array<Task>;
@group(0) @binding(7) var<storage, read_write> pairs: array<vec2u>;
@group(0) @binding(8) var<storage, read_write> counters: Counters;

// Keeps a dispatch short and far from any driver's loop limit. It is above the tree's greatest
// depth (80 key bits and 24 of the leaf's number), so every walk passes at least one leaf.
const STEPS = 512u;
// A walk that runs out of steps is shared among this many, so that a floor is not one thread's job.
const SHARES = 32u;

fn postpone(task: Task, wanted_shares: u32) {
    let size = task.end - task.first;
    var shares = min(wanted_shares, size);
    // Each task of this round has one place in the next; further ones go to whoever asks first.
    let spare = params.task_room - params.tasks;
    if shares > 1u && atomicAdd(&counters.extra_tasks, shares - 1u) + shares - 1u > spare {
        shares = 1u;
    }
    let slot = atomicAdd(&counters.tasks, shares);
    for (var share = 0u; share < shares; share++) {
        let first = task.first + size * share / shares;
        next_tasks[slot + share] = Task(task.query, first, task.first + size * (share + 1u) / shares);
    }
}

@compute @workgroup_size(GROUP)
fn search(@builtin(global_invocation_id) id: vec3u) {
    if id.x % GROUP == 0u {
        atomicAdd(&counters.groups, 1u);
    }
    if id.x >= params.tasks {
        return;
    }
    let between = params.between != 0u;
    // Within one set a leaf meets only those after it, which finds each pair once.
    var task = Task(id.x, select(id.x + 1u, 0u, between), params.leaves);
    if params.resumed != 0u {
        task = tasks[id.x];
    }
    var query: Node;
    if between {
        query = leaf_of(others[task.query], task.query);
    } else {
        query = leaves[task.query];
    }

    var branch = task.first;
    var last = ends[min(task.first, task.end - 1u)];
    var shares = SHARES;
    for (var step = 0u; step < STEPS && task.first < task.end; step++) {
        let is_leaf = task.first == last;
        var node: Node;
        if is_leaf {
            node = leaves[last];
        } else {
            node = branches[branch];
        }
        let touches = all(query.low <= node.high) && all(node.low <= query.high);
        if touches && (query.layers & node.layers) != 0u {
            if !is_leaf {
                branch = node.link;
                last = node.link;
                continue;
            }
            let slot = atomicAdd(&counters.pairs, 1u);
            if slot >= params.pair_room {
                shares = 1u;
                break;
            }
            let pair = vec2(query.link, node.link);
            pairs[slot] = select(pair, pair.yx, !between && pair.x > pair.y);
        }
        task.first = last + 1u;
        branch = task.first;
        last = ends[min(task.first, task.end - 1u)];
    }
    if task.first < task.end {
        postpone(task, shares);
    }
}
