// What CUDA gives a kernel, on one CPU thread. Each GPU thread is a coroutine that runs until it has to wait. A warp runs
// as far ahead of the others as it may, in an order that changes from block to block, so a missing barrier shows as a
// wrong or unsteady result.

#include <math.h>
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <random>
#include <utility>

#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __shared__ static

constexpr unsigned THREADS = 256;

static struct {
    unsigned x;
} threadIdx, blockIdx;

static void require(bool holds, const char *rule) {
    if (holds) return;
    fprintf(stderr, "emulated GPU: %s\n", rule);
    abort();
}

namespace threads {

constexpr unsigned LANES = 32;
enum State { AT_SHUFFLE, AT_BARRIER, DONE };

static State states[THREADS];
static jmp_buf scheduler, places[THREADS];
static unsigned offered[THREADS], shuffled[THREADS];
static const std::function<void()> *kernel;

// Jumps, unlike swapcontext, make no system call.
[[gnu::noinline]] static void wait(State state) {
    states[threadIdx.x] = state;
    if (!_setjmp(places[threadIdx.x])) _longjmp(scheduler, 1);
}

[[gnu::noinline]] static void resume(unsigned thread) {
    threadIdx.x = thread;
    if (!_setjmp(scheduler)) _longjmp(places[thread], 1);
}

static void serve() {
    for (;;) {
        wait(DONE);
        (*kernel)();
    }
}

[[gnu::noinline]] static void create(unsigned thread) {
    alignas(64) static char stacks[THREADS][(1 << 15) + 192];
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = stacks[thread], .ss_flags = 0, .ss_size = sizeof stacks[thread]};
    makecontext(&context, serve, 0);
    threadIdx.x = thread;
    if (!_setjmp(scheduler)) setcontext(&context);
}

static void run_warp(unsigned first, unsigned order) {
    for (;;) {
        for (unsigned lane = 0; lane < LANES; lane++) resume(first + (lane ^ order));
        const auto waiting = std::count(states + first, states + first + LANES, AT_SHUFFLE);
        if (waiting == 0) return;
        require(waiting == LANES, "only part of a warp reached a shuffle");
        std::copy_n(offered + first, LANES, shuffled + first);
    }
}

static void run(unsigned blocks, const std::function<void()> &body) {
    static std::mt19937 random;
    for (static unsigned created = 0; created < THREADS; created++) create(created);
    kernel = &body;
    const bool backwards = random() % 2;
    for (unsigned block = 0; block < blocks; block++) {
        blockIdx.x = backwards ? blocks - 1 - block : block;
        for (;;) {
            const unsigned order = random() % THREADS;
            for (unsigned first = 0; first < THREADS; first += LANES) run_warp(first ^ (order & -LANES), order % LANES);
            const auto waiting = std::count(states, states + THREADS, AT_BARRIER);
            if (waiting == 0) break;
            require(waiting == THREADS, "only part of a block reached a barrier");
        }
    }
}

}  // namespace threads

static void __syncthreads() { threads::wait(threads::AT_BARRIER); }

template <class T>
static T __shfl_xor_sync(unsigned, T value, unsigned distance) {
    threads::offered[threadIdx.x] = std::bit_cast<unsigned>(value);
    threads::wait(threads::AT_SHUFFLE);
    return std::bit_cast<T>(threads::shuffled[threadIdx.x ^ distance]);
}

template <class T>
static T atomicAdd(T *sum, T part) {
    return std::exchange(*sum, *sum + part);
}

static float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }

// A GPU's arithmetic gives one NaN only.
static unsigned __float_as_uint(float value) { return value != value ? 0x7fffffff : std::bit_cast<unsigned>(value); }
