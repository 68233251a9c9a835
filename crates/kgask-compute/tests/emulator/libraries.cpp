// Stands in for the calls to NVIDIA's driver and to cuBLAS that kgask makes, and runs its kernels on the CPU.
//
// It is as strict as a GPU may be. Work is put off until the host waits for it. Fresh memory holds NaNs, and ends at a page
// that cannot be touched. It says nothing about speed, or about the machine code that NVRTC makes.

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "threads.h"

#include "../../src/cuda/kernels/common.cu"
#include "../../src/cuda/kernels/scan.cu"
#include "../../src/cuda/kernels/train.cu"

enum Status { SUCCESS, INVALID_VALUE, OUT_OF_MEMORY, NO_DEVICE = 100, INVALID_IMAGE = 200, INVALID_CONTEXT, NOT_FOUND = 500, LAUNCH_FAILED = 719 };

static u64 setting(const char *name, u64 usual) { return getenv(name) ? std::stoull(getenv(name)) : usual; }

static const u64 MEMORY = setting("EMULATED_BYTES", u64(16) << 30);
static const int CAPABILITY = setting("EMULATED_CAPABILITY", 90), DRIVER = setting("EMULATED_DRIVER", 13000);
static const int CUBLAS = setting("EMULATED_CUBLAS", 12000);
// After so many launches, the device is lost.
static const u64 LAUNCHES = setting("EMULATED_LAUNCHES", ~0ull);
// With 1, kernels and products do nothing, so a large run is quick, and every result is wrong.
static const bool IDLE = setting("EMULATED_IDLE", 0);

typedef std::function<void()> Work;

static std::mutex lock;
static std::deque<Work> stream;
static u64 finished, launched, taken;
static std::map<char *, size_t> allocations, pinned;
static thread_local void *context;
static void *const HANDLE = &lock;

#define CALL extern "C" [[gnu::visibility("default")]] int
#define ENTER                              \
    std::lock_guard guard(lock);           \
    if (!context) return INVALID_CONTEXT;  \
    if (launched > LAUNCHES) return LAUNCH_FAILED

static int enqueue(Work work) { return stream.push_back(std::move(work)), SUCCESS; }

static int finish(u64 count) {
    for (; finished < count; finished++, stream.pop_front()) stream.front()();
    return SUCCESS;
}

static bool holds(const std::map<char *, size_t> &ranges, const void *start, size_t size) {
    auto after = ranges.upper_bound((char *)start);
    return after != ranges.begin() && (char *)start + size <= std::prev(after)->first + std::prev(after)->second;
}

// The device

CALL cuInit(unsigned) { return getenv("CUDA_VISIBLE_DEVICES") && !*getenv("CUDA_VISIBLE_DEVICES") ? NO_DEVICE : SUCCESS; }
CALL cuGetErrorString(int, const char **words) { return *words = "an emulated error", SUCCESS; }
CALL cuDriverGetVersion(int *version) { return *version = DRIVER, SUCCESS; }
CALL cuDeviceGet(int *device, int) { return *device = 0, SUCCESS; }
CALL cuDeviceGetName(char *name, int size, int) { return snprintf(name, size, "an emulator"), SUCCESS; }
CALL cuDevicePrimaryCtxRetain(void **primary, int) { return *primary = HANDLE, SUCCESS; }
CALL cuDevicePrimaryCtxRelease_v2(int) { return SUCCESS; }
CALL cuCtxGetCurrent(void **current) { return *current = context, SUCCESS; }
CALL cuCtxSetCurrent(void *current) { return context = current, SUCCESS; }

CALL cuDeviceGetAttribute(int *value, int attribute, int) {
    constexpr int MAJOR = 75, MINOR = 76, HAS_MEMORY_POOLS = 115;
    *value = std::map<int, int>{{MAJOR, CAPABILITY / 10}, {MINOR, CAPABILITY % 10}, {HAS_MEMORY_POOLS, 1}}.at(attribute);
    return SUCCESS;
}

// The one stream, and its events

CALL cuStreamCreate(void **created, unsigned) { return *created = HANDLE, SUCCESS; }
CALL cuStreamDestroy_v2(void *) { return SUCCESS; }
CALL cuStreamSynchronize(void *) { ENTER; return finish(finished + stream.size()); }
CALL cuEventCreate(u64 **event, unsigned) { return *event = new u64(0), SUCCESS; }
CALL cuEventDestroy_v2(u64 *event) { return delete event, SUCCESS; }
CALL cuEventRecord(u64 *event, void *) { ENTER; return *event = finished + stream.size(), SUCCESS; }
CALL cuEventElapsedTime(float *milliseconds, u64 *start, u64 *end) { return *milliseconds = *end - *start, SUCCESS; }
CALL cuEventSynchronize(u64 *event) { ENTER; return finish(*event); }

// Memory

static const size_t PAGE = getpagesize();

static size_t rounded_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

CALL cuMemGetInfo_v2(size_t *free, size_t *total) { ENTER; return *free = MEMORY - taken, *total = MEMORY, SUCCESS; }

CALL cuMemAllocAsync(char **address, size_t size, void *) {
    ENTER;
    if (size == 0) return INVALID_VALUE;
    if (taken + size > MEMORY) return OUT_OF_MEMORY;
    const size_t usable = rounded_up(size, PAGE);
    char *pages = (char *)mmap(nullptr, usable + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, usable, PROT_READ | PROT_WRITE);
    if (!IDLE) memset(pages, 0xff, usable);
    allocations[*address = pages + usable - rounded_up(size, 16)] = size;
    return taken += size, SUCCESS;
}

CALL cuMemFreeAsync(char *address, void *) {
    std::lock_guard guard(lock);
    const size_t size = allocations.extract(address).mapped();
    taken -= size;
    return enqueue([=] { munmap(address - u64(address) % PAGE, rounded_up(size, PAGE) + PAGE); });
}

CALL cuMemHostAlloc(char **address, size_t size, unsigned) { ENTER; return pinned[*address = new char[size]] = size, SUCCESS; }

CALL cuMemFreeHost(char *address) {
    std::lock_guard guard(lock);
    memset(address, 0xff, pinned.extract(address).mapped());
    return delete[] address, SUCCESS;
}

CALL cuMemsetD8Async(char *to, unsigned char value, size_t size, void *) {
    ENTER;
    return holds(allocations, to, size) ? enqueue([=] { memset(to, value, size); }) : INVALID_VALUE;
}

CALL cuMemcpyHtoDAsync_v2(char *to, const char *from, size_t size, void *) {
    ENTER;
    if (!holds(allocations, to, size)) return INVALID_VALUE;
    if (holds(pinned, from, size)) return enqueue([=] { IDLE || memcpy(to, from, size); });
    return enqueue([=, staged = std::string(from, size)] { memcpy(to, staged.data(), size); });
}

CALL cuMemcpyDtoHAsync_v2(char *to, const char *from, size_t size, void *) {
    ENTER;
    return holds(allocations, from, size) ? enqueue([=] { memcpy(to, from, size); }) : INVALID_VALUE;
}

// Kernels

typedef std::function<Work(void **)> Kernel;

template <class... Parameters>
static Kernel taking_arguments(void (*kernel)(Parameters...)) {
    return [=](void **values) -> Work {
        std::tuple<Parameters...> arguments;
        std::apply([&](auto &...each) { (memcpy(&each, *values++, sizeof each), ...); }, arguments);
        return [=] { std::apply(kernel, arguments); };
    };
}

#define NAMED(kernel) {#kernel, taking_arguments(kernel)}
static std::map<std::string, Kernel> KERNELS = {
    NAMED(pack_candidates), NAMED(pack_queries),      NAMED(softmax_slopes), NAMED(add_factor_gradients), NAMED(descend),
    NAMED(move_averages),   NAMED(round_for_storage), NAMED(read_cells),     NAMED(set_aside),            NAMED(count_ranks),
    NAMED(draw_from_softmax),
};

CALL cuModuleLoadData(void **module, const Elf64_Ehdr *image) {
    ENTER;
    *module = HANDLE;
    return memcmp(image, ELFMAG, SELFMAG) == 0 && image->e_machine == EM_CUDA ? SUCCESS : INVALID_IMAGE;
}

CALL cuModuleUnload(void *) { return SUCCESS; }

CALL cuModuleGetFunction(Kernel **kernel, void *, const char *name) {
    ENTER;
    return KERNELS.contains(name) ? (*kernel = &KERNELS[name], SUCCESS) : NOT_FOUND;
}

CALL cuLaunchKernel(Kernel *kernel, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned size, unsigned block_y,
                    unsigned block_z, unsigned shared_bytes, void *, void **arguments, void **) {
    ENTER;
    launched++;
    if (blocks == 0 || size != THREADS || grid_y * grid_z * block_y * block_z != 1 || shared_bytes) return INVALID_VALUE;
    return IDLE ? SUCCESS : enqueue([=, body = (*kernel)(arguments)] { threads::run(blocks, body); });
}

// cuBLAS, whose matrices are stored column by column

CALL cublasCreate_v2(void **handle) { return *handle = HANDLE, SUCCESS; }
CALL cublasGetProperty(int part, int *value) { return *value = part == 0 ? CUBLAS / 1000 : CUBLAS % 1000 / 10, SUCCESS; }
CALL cublasSetStream_v2(void *, void *) { return SUCCESS; }

static std::vector<float> widened(const bf16 *stored, bool transposed, size_t rows, size_t columns, size_t stride) {
    std::vector<float> matrix(rows * columns);
    for (size_t j = 0; j < columns; j++) {
        for (size_t i = 0; i < rows; i++) {
            matrix[j * rows + i] = __uint_as_float(unsigned(stored[transposed ? i * stride + j : j * stride + i]) << 16);
        }
    }
    return matrix;
}

CALL cublasGemmEx(void *, int a_transposed, int b_transposed, int m, int n, int k, const float *alpha, const bf16 *a,
                  int a_type, int lda, const bf16 *b, int b_type, int ldb, const float *beta, float *c, int c_type, int ldc,
                  int sum_type, int) {
    constexpr int F32 = 0, BF16 = 14, SUM_IN_F32 = 68;
    std::lock_guard guard(lock);
    require(context, "cuBLAS was called with no context");
    require(a_type == BF16 && b_type == BF16 && c_type == F32 && sum_type == SUM_IN_F32, "these types are not emulated");
    require(*alpha == 1 && *beta == 0, "scaling is not emulated");
    require(lda >= (a_transposed ? k : m) && ldb >= (b_transposed ? n : k) && ldc >= m, "a stride is too short");
    require((u64(a) | u64(b) | u64(c)) % 16 == 0 && (m | n | k | lda | ldb | ldc) % 8 == 0, "a product would be slow");
    return IDLE ? SUCCESS : enqueue([=] {
        const auto left = widened(a, a_transposed, m, k, lda), right = widened(b, b_transposed, k, n, ldb);
        for (size_t j = 0; j < size_t(n); j++) {
            float *__restrict column = c + j * ldc;
            std::fill_n(column, m, 0);
            for (size_t p = 0; p < size_t(k); p++) {
                for (int i = 0; i < m; i++) column[i] += left[p * m + i] * right[j * k + p];
            }
        }
    });
}
