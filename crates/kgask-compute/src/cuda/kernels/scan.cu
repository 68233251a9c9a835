// Statistics of a matrix of scores. A row has `columns` scores, and starts `stride` after the last. A cell is a place in
// the whole matrix.

// A thread for each cell.
KERNEL read_cells(const float *scores, const u64 *cells, u64 count, float *values) {
    if (thread_number() < count) values[thread_number()] = scores[cells[thread_number()]];
}

// A thread for each cell.
KERNEL set_aside(float *scores, const u64 *cells, u64 count) {
    if (thread_number() < count) scores[cells[thread_number()]] = minus_infinity();
}

// Calls `visit` with this thread's share of a row's columns.
template <class Visit>
__device__ inline void for_columns(unsigned columns, Visit visit) {
#pragma unroll 4
    for (unsigned column = threadIdx.x; column < columns; column += THREADS) visit(column);
}

// A block for each cell: how many scores of its row are above the value that it had, and how many equal it.
KERNEL count_ranks(const float *scores, unsigned columns, u64 stride, const u64 *cells, const float *values,
                   unsigned *counts) {
    scores += cells[blockIdx.x] / stride * stride;
    const float own = values[blockIdx.x];
    unsigned ahead = 0, tied = 0;
    for_columns(columns, [&](unsigned column) {
        ahead += scores[column] > own;
        tied += scores[column] == own;
    });
    ahead = block_sum(ahead);
    tied = block_sum(tied);
    if (threadIdx.x == 0) {
        counts[2 * u64(blockIdx.x)] = ahead;
        counts[2 * u64(blockIdx.x) + 1] = tied;
    }
}

// Draw number n of a row lies at the quantile (offset + n) / mean.
struct Draws {
    unsigned first, count;
    float mean, offset;
};

// A block for each row: its log-sum-exp, and columns drawn from its softmax. Quantiles run over the first thread's
// columns, then the second's, which is as good an order as any. A row with no mass writes no draws.
KERNEL draw_from_softmax(const float *scores, unsigned columns, u64 stride, const Draws *draws, float *log_sums,
                         unsigned *drawn) {
    __shared__ float mass_of[THREADS];
    scores += blockIdx.x * stride;
    float most = LOWEST, mass = 0;
    for_columns(columns, [&](unsigned column) { most = fmaxf(most, scores[column]); });
    most = block_maximum(most);
    for_columns(columns, [&](unsigned column) { mass += expf(scores[column] - most); });
    mass_of[threadIdx.x] = mass;
    __syncthreads();

    // All threads add in the same order, so one's end is the next one's start to the bit.
    float before = 0, total = 0;
    for (unsigned thread = 0; thread < THREADS; thread++) {
        if (thread == threadIdx.x) before = total;
        total += mass_of[thread];
    }
    if (threadIdx.x == 0) log_sums[blockIdx.x] = most + logf(total);

    const Draws own = draws[blockIdx.x];
    auto draws_below = [&](float sum) {
        const float below = fmaxf(ceilf(fmaf(sum / total, own.mean, -own.offset)), 0);
        return sum < total && below < own.count ? unsigned(below) : own.count;
    };
    const unsigned end = draws_below(before + mass);
    unsigned next = draws_below(before), last = NONE;
    for (unsigned column = threadIdx.x; column < columns && next < end; column += THREADS) {
        const float share = expf(scores[column] - most);
        if (share > 0) {
            last = column;
            before += share;
            for (unsigned upto = draws_below(before); next < upto && next < end; next++) drawn[own.first + next] = last;
        }
    }
    // Rounding may have left one over.
    for (; next < end; next++) drawn[own.first + next] = last;
}
