// The stack of a first pass. It is enough for nearly every ray; the others are redone with one that no
// tree can outgrow.
//
// AMD's compiler keeps an array of up to 256 bytes in registers, which halves the waves that can run at
// once. One entry more moves it to scratch memory. `docs/gpu.md` has the counts.
const SHORT_STACK = 33u;

var<private> short_stack: array<Waiting, SHORT_STACK>;

fn store_waiting(depth: u32, waiting: Waiting) {
    short_stack[depth] = waiting;
}

fn load_waiting(depth: u32) -> Waiting {
    return short_stack[depth];
}
