// Runs a grid one block at a time, with a fibre for each thread of the block.
#include <stdlib.h>
#include <ucontext.h>

struct uint3 { unsigned x, y, z; };
extern "C" { uint3 threadIdx, blockIdx, blockDim; }
void run_thread(void** arguments);

enum { MOST_THREADS = 256, STACK_BYTES = 1 << 20 };
static ucontext_t scheduler, fibres[MOST_THREADS];
static bool finished[MOST_THREADS];
static unsigned current;
static void** given;

extern "C" void __syncthreads() { swapcontext(&fibres[current], &scheduler); }

static void fibre() {
    run_thread(given);
    finished[current] = true;
}

static uint3 position(unsigned index, uint3 size) {
    return {index % size.x, index / size.x % size.y, index / size.x / size.y};
}

// False if some threads of the block end while others wait at a barrier.
static bool run_block(unsigned threads, char* stacks) {
    for (unsigned i = 0; i < threads; i++) {
        getcontext(&fibres[i]);
        fibres[i].uc_stack = {stacks + size_t(i) * STACK_BYTES, 0, STACK_BYTES};
        fibres[i].uc_link = &scheduler;
        makecontext(&fibres[i], fibre, 0);
        finished[i] = false;
    }
    for (;;) {
        unsigned done = 0;
        for (current = 0; current < threads; current++) {
            threadIdx = position(current, blockDim);
            swapcontext(&scheduler, &fibres[current]);
            done += finished[current];
        }
        if (done) return done == threads;
    }
}

extern "C" __attribute__((visibility("default")))
bool launch(const uint3* blocks, const uint3* block, void** arguments) {
    blockDim = *block, given = arguments;
    const unsigned threads = block->x * block->y * block->z;
    char* stacks = static_cast<char*>(malloc(size_t(threads) * STACK_BYTES));
    bool is_sound = true;
    for (unsigned index = 0; is_sound && index < blocks->x * blocks->y * blocks->z; index++) {
        blockIdx = position(index, *blocks);
        is_sound = run_block(threads, stacks);
    }
    free(stacks);
    return is_sound;
}
