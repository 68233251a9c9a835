// What all kernels share. They include no header, so NVRTC alone compiles them. THREADS, the size of every block, comes
// from the host. No sum of floats depends on the order in which threads run, except the reported loss.

typedef unsigned long long u64;
typedef unsigned short bf16;

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)

constexpr unsigned NONE = ~0u;
constexpr unsigned WARP = 32;
constexpr unsigned WHOLE_WARP = ~0u;
constexpr float LOWEST = -3.4028234e38f;

__device__ inline float minus_infinity() { return __uint_as_float(0xff800000u); }

// The thread's number in the whole launch.
__device__ inline u64 thread_number() { return u64(blockIdx.x) * THREADS + threadIdx.x; }

// The nearest, ties to even. The carry would turn the GPU's NaN into a zero.
__device__ inline bf16 rounded(float value) {
    unsigned bits = __float_as_uint(value);
    return value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Four neighbours, which move in one access.
template <class T>
struct alignas(4 * sizeof(T)) Four {
    T at[4];
};

template <class T>
__device__ inline Four<T> load(const T *from) {
    return *reinterpret_cast<const Four<T> *>(from);
}

__device__ inline void store(float *to, Four<float> values) { *reinterpret_cast<Four<float> *>(to) = values; }

__device__ inline void store(bf16 *to, Four<float> values) {
    Four<bf16> narrow;
    for (int k = 0; k < 4; k++) narrow.at[k] = rounded(values.at[k]);
    *reinterpret_cast<Four<bf16> *>(to) = narrow;
}

// Gives each thread the combination of all threads' values. It is also a barrier.
template <class T, class Combine>
__device__ inline T across_block(T value, Combine combine) {
    __shared__ T of_warp[THREADS / WARP];
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    }
    // An earlier call may still be reading.
    __syncthreads();
    if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    value = of_warp[0];
    for (unsigned warp = 1; warp < THREADS / WARP; warp++) value = combine(value, of_warp[warp]);
    return value;
}

template <class T>
__device__ inline T block_sum(T value) {
    return across_block(value, [](T a, T b) { return a + b; });
}

__device__ inline float block_maximum(float value) {
    return across_block(value, [](float a, float b) { return fmaxf(a, b); });
}
