// A training step, but for its matrix products. plan.rs explains slots, queries and factors.
// A row is `width` numbers, a multiple of 64: the real parts, then the imaginary parts.

constexpr float EPSILON = 1e-10f;

// Four complex numbers.
struct Complex4 {
    Four<float> re, im;
};

// With `sign` at -1, their conjugates.
__device__ inline Complex4 load(const float *table, u64 row, unsigned column, unsigned width, float sign = 1) {
    const float *from = table + row * width + column;
    Complex4 values = {load(from), load(from + width / 2)};
    for (int k = 0; k < 4; k++) values.im.at[k] *= sign;
    return values;
}

template <class T>
__device__ inline void store(T *table, u64 row, unsigned column, unsigned width, Complex4 values) {
    store(table + row * width + column, values.re);
    store(table + row * width + column + width / 2, values.im);
}

__device__ inline void add_product(Complex4 a, Complex4 b, Complex4 &sum) {
    for (int k = 0; k < 4; k++) {
        sum.re.at[k] += a.re.at[k] * b.re.at[k] - a.im.at[k] * b.im.at[k];
        sum.im.at[k] += a.im.at[k] * b.re.at[k] + a.re.at[k] * b.im.at[k];
    }
}

// In a launch with a thread for each four complex numbers of some rows: which row, and which four.
struct Place {
    u64 row;
    unsigned column;
};

__device__ inline Place place(unsigned width) {
    return {thread_number() / (width / 8), unsigned(thread_number() % (width / 8)) * 4};
}

// The rows of the first `count` slots, as a matrix.
KERNEL pack_candidates(const float *weights, const unsigned *rows, u64 count, unsigned width, bf16 *matrix) {
    auto [slot, column] = place(width);
    if (slot >= count) return;
    store(matrix, slot, column, width, rows[slot] == NONE ? Complex4{} : load(weights, rows[slot], column, width));
}

// Each query is the product of its two factors. From `first_conjugated` on, the second is conjugated.
KERNEL pack_queries(const float *weights, const unsigned *factors, u64 count, u64 first_conjugated, unsigned width,
                    bf16 *matrix) {
    auto [query, column] = place(width);
    if (query >= count) return;
    Complex4 product = {};
    if (factors[2 * query] != NONE) {
        add_product(load(weights, factors[2 * query], column, width),
                    load(weights, factors[2 * query + 1], column, width, query < first_conjugated ? 1 : -1), product);
    }
    store(matrix, query, column, width, product);
}

struct Target {
    unsigned first_label, label_count, excluded;
    float share;
};

// A block for each query: the gradient of its scores, weight * softmax - share * [is a label], and its cross-entropy.
KERNEL softmax_slopes(float *scores, const float *bias, unsigned columns, const Target *targets, const unsigned *labels,
                      bf16 *slopes, double *loss) {
    const Target target = targets[blockIdx.x];
    scores += u64(blockIdx.x) * columns;
    slopes += u64(blockIdx.x) * columns;
    if (threadIdx.x == 0 && target.excluded != NONE) scores[target.excluded] = minus_infinity();
    __syncthreads();
    auto for_logits = [&](auto visit) {
#pragma unroll 4
        for (unsigned column = 4 * threadIdx.x; column < columns; column += 4 * THREADS) {
            Four<float> logits = load(scores + column), biases = load(bias + column);
            for (int k = 0; k < 4; k++) logits.at[k] += biases.at[k];
            visit(column, logits);
        }
    };

    float most = LOWEST, sum = 0;
    for_logits([&](unsigned, Four<float> logits) {
        for (float logit : logits.at) most = fmaxf(most, logit);
    });
    most = block_maximum(most);
    for_logits([&](unsigned, Four<float> logits) {
        for (float logit : logits.at) sum += expf(logit - most);
    });
    sum = block_sum(sum);
    const float scale = target.share * target.label_count / sum;
    for_logits([&](unsigned column, Four<float> logits) {
        for (float &logit : logits.at) logit = scale * expf(logit - most);
        store(slopes + column, logits);
    });

    // The labels' slopes replace what other threads have just written.
    __syncthreads();
    float surprise = 0;
    for (unsigned at = threadIdx.x; at < target.label_count; at += THREADS) {
        const unsigned column = labels[target.first_label + at];
        const float below_most = scores[column] + bias[column] - most;
        slopes[column] = rounded(scale * expf(below_most) - target.share);
        surprise += logf(sum) - below_most;
    }
    surprise = block_sum(surprise);
    if (threadIdx.x == 0) atomicAdd(loss, double(target.share * surprise));
}

// One row's uses as a factor.
struct Uses {
    unsigned slot, first, end;
};

struct alignas(8) Use {
    unsigned factor, other_row;
};

// Adds to each factor's gradient what its queries pass back. Only the slots below `first_fresh` hold a gradient yet.
// A warp takes 32 complex numbers of one row, and each quarter of it every fourth use.
KERNEL add_factor_gradients(const float *weights, const float *query_gradients, u64 first_conjugated, const Uses *uses,
                            u64 count, const Use *by_row, unsigned first_fresh, unsigned width, float *gradients) {
    const u64 warp = thread_number() / WARP;
    const unsigned warps_in_row = width / 64, lane = threadIdx.x % WARP;
    if (warp / warps_in_row >= count) return;
    const Uses own = uses[warp / warps_in_row];
    const unsigned column = warp % warps_in_row * 32 + lane % 8 * 4, quarter = lane / 8;

    Complex4 sum = quarter == 0 && own.slot < first_fresh ? load(gradients, own.slot, column, width) : Complex4{};
    // A relation has many uses, and their loads must overlap: the kernel lasts as long as its slowest warp.
#pragma unroll 8
    for (unsigned at = own.first + quarter; at < own.end; at += 4) {
        // For q = a b with gradient g, a gets g conj(b) and b gets g conj(a). For q = a conj(b), g b and conj(g) a.
        const Use use = by_row[at];
        const unsigned query = use.factor / 2;
        const float sign = query < first_conjugated ? 1 : -1;
        add_product(load(query_gradients, query, column, width, use.factor % 2 ? sign : 1),
                    load(weights, use.other_row, column, width, -sign), sum);
    }
    for (unsigned distance = 8; distance < WARP; distance *= 2) {
        for (float &part : sum.re.at) part += __shfl_xor_sync(WHOLE_WARP, part, distance);
        for (float &part : sum.im.at) part += __shfl_xor_sync(WHOLE_WARP, part, distance);
    }
    if (quarter == 0) store(gradients, own.slot, column, width, sum);
}

__device__ inline void adagrad(float slope, float rate, float &square, float &weight) {
    square += slope * slope;
    weight -= rate * slope / (sqrtf(square) + EPSILON);
}

// Adds the N3 penalty's gradient to each slot's, and takes the step.
KERNEL descend(const float *gradients, const unsigned *rows, const float *triples, u64 count, unsigned width, float reg,
               float rate, float *weights, float *squares) {
    auto [slot, column] = place(width);
    if (slot >= count || rows[slot] == NONE) return;
    const unsigned row = rows[slot];
    const Complex4 gradient = load(gradients, slot, column, width);
    Complex4 z = load(weights, row, column, width), square = load(squares, row, column, width);
    for (int k = 0; k < 4; k++) {
        const float penalty = 3 * reg * triples[slot] * sqrtf(z.re.at[k] * z.re.at[k] + z.im.at[k] * z.im.at[k]);
        adagrad(gradient.re.at[k] + penalty * z.re.at[k], rate, square.re.at[k], z.re.at[k]);
        adagrad(gradient.im.at[k] + penalty * z.im.at[k], rate, square.im.at[k], z.im.at[k]);
    }
    store(weights, row, column, width, z);
    store(squares, row, column, width, square);
}

// A thread for each four of `count` numbers.
KERNEL move_averages(const float *weights, u64 count, float share, float *averages) {
    const u64 first = 4 * thread_number();
    if (first >= count) return;
    Four<float> mean = load(averages + first), weight = load(weights + first);
    for (int k = 0; k < 4; k++) mean.at[k] = (1 - share) * mean.at[k] + share * weight.at[k];
    store(averages + first, mean);
}

// A thread for each of `count` complex numbers, without the padding.
KERNEL round_for_storage(const float *table, u64 count, unsigned dim, unsigned width, unsigned *words) {
    const u64 at = thread_number();
    if (at >= count) return;
    const float *re = table + at / dim * width + at % dim;
    words[at] = rounded(re[0]) | unsigned(rounded(re[width / 2])) << 16;
}
