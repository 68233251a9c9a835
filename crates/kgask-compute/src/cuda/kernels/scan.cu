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

// A block for each row: turns its scores into upper bounds, and finds their maximum and how many pass the threshold.
KERNEL bound_rows(float *scores, unsigned columns, u64 stride, const float *row_bias, const float *row_slack,
                  const float *column_bias, const float *column_norms, float threshold, float *maxima, unsigned *counts) {
    scores += blockIdx.x * stride;
    const float bias = row_bias[blockIdx.x], slack = row_slack[blockIdx.x];
    float most = minus_infinity();
    unsigned above = 0;
    for_columns(columns, [&](unsigned column) {
        const float bound = scores[column] + (bias + column_bias[column] + slack * column_norms[column]);
        scores[column] = bound;
        most = fmaxf(most, bound);
        above += bound > threshold;
    });
    most = block_maximum(most);
    above = block_sum(above);
    if (threadIdx.x == 0) {
        maxima[blockIdx.x] = most;
        counts[blockIdx.x] = above;
    }
}

// A thread for each column: raises its maximum to that of these rows.
KERNEL bound_columns(const float *bounds, unsigned rows, unsigned columns, u64 stride, float *maxima) {
    const u64 column = thread_number();
    if (column >= columns) return;
    float most = maxima[column];
#pragma unroll 8
    for (unsigned row = 0; row < rows; row++) most = fmaxf(most, bounds[row * stride + column]);
    maxima[column] = most;
}

// A block for each row: its columns that pass the threshold, in any order, from its place in `starts` on.
KERNEL list_above(const float *bounds, unsigned columns, u64 stride, float threshold, const u64 *starts,
                  unsigned *listed) {
    __shared__ unsigned count;
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    bounds += blockIdx.x * stride;
    for_columns(columns, [&](unsigned column) {
        if (bounds[column] > threshold) listed[starts[blockIdx.x] + atomicAdd(&count, 1u)] = column;
    });
}
