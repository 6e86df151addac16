// Each thread holds one query, and meets the sources of one run a group at a time.
// Coordinates come column by column. FORM is one of distances/forms.py.

enum { SQUARED, ROOT, MANHATTAN };
constexpr int GROUP = 32;    // sources whose sums a thread keeps in registers
constexpr int COLUMNS = 32;  // columns of those sources in shared memory at once

extern "C" __global__ void __launch_bounds__(THREADS) block_sums(
    const double* __restrict__ sources, const long long* __restrict__ source_rows,
    const double* __restrict__ weights, const long long* __restrict__ run_starts,
    const double* __restrict__ queries, const long long* __restrict__ query_rows,
    int n_sources, int n_queries, int d, double sigma, double* __restrict__ found) {
  __shared__ double2 shared[COLUMNS][GROUP / 2];
  const int place = blockIdx.x * THREADS + threadIdx.x;
  const int query = min(place, n_queries - 1);  // spare threads still help to load
  const int stop = run_starts[blockIdx.y + 1];
  double sum = 0, least = 1.0 / 0.0, greatest = 0;

  for (int first = run_starts[blockIdx.y]; first < stop; first += GROUP) {
    double totals[GROUP] = {};
    for (int left = 0; left < d; left += COLUMNS) {
      const int width = min(COLUMNS, d - left);
      __syncthreads();
      for (int i = threadIdx.x; i < width * GROUP; i += THREADS) {
        const size_t column = left + i / GROUP;
        ((double*)shared)[i] = sources[column * n_sources + min(first + i % GROUP, stop - 1)];
      }
      __syncthreads();
      for (int column = 0; column < width; column++) {
        const double x = queries[(size_t)(left + column) * n_queries + query];
#pragma unroll
        for (int i = 0; i < GROUP / 2; i++) {
          const double2 y = shared[column][i];
          const double a = x - y.x, b = x - y.y;
          totals[2 * i] += FORM == MANHATTAN ? fabs(a) : a * a;
          totals[2 * i + 1] += FORM == MANHATTAN ? fabs(b) : b * b;
        }
      }
    }
#pragma unroll
    for (int i = 0; i < GROUP; i++) {
      if (first + i < stop) {
        double value = FORM == ROOT ? sqrt(totals[i]) : totals[i];
        if (sigma > 0) {
          const bool itself = source_rows[first + i] == query_rows[query];
          value = itself ? 0 : exp(-0.5 * (value / sigma) * (value / sigma));
        }
        sum += weights[first + i] * value;
        least = value < least ? value : least;
        greatest = value > greatest ? value : greatest;
      }
    }
  }
  if (place < n_queries) {
    const size_t at = (size_t)blockIdx.y * n_queries + place, size = (size_t)gridDim.y * n_queries;
    found[at] = sum;
    found[size + at] = least;
    found[2 * size + at] = greatest;
  }
}
