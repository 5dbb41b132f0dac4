/* Prints the most double-precision FMAs a second that the first GPU can do. */
#include <stdio.h>

enum { CHAINS = 8, UNROLLED = 128, ROUNDS = 8192, BLOCK = 256, BLOCKS_A_MULTIPROCESSOR = 16 };

static __global__ void multiply_and_add(double factor, double term, double *result)
{
    double chain[CHAINS], sum = 0;
    for (int i = 0; i < CHAINS; i++)
        chain[i] = i + threadIdx.x;
    for (int round = 0; round < ROUNDS; round++) {
#pragma unroll
        for (int i = 0; i < UNROLLED; i++)
            chain[i % CHAINS] = fma(chain[i % CHAINS], factor, term);
    }
    for (int i = 0; i < CHAINS; i++)
        sum += chain[i];
    *result = sum;
}

int main(void)
{
    int multiprocessors = 0;
    double *result = NULL;
    cudaEvent_t began, ended;
    float best = 1e30F, milliseconds = 0;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    cudaMalloc(&result, sizeof *result);
    cudaEventCreate(&began);
    cudaEventCreate(&ended);
    const int blocks = multiprocessors * BLOCKS_A_MULTIPROCESSOR;
    for (int sample = 0; sample < 5; sample++) {
        cudaEventRecord(began);
        multiply_and_add<<<blocks, BLOCK>>>(0.7315, 0.3127, result);
        cudaEventRecord(ended);
        cudaEventSynchronize(ended);
        cudaEventElapsedTime(&milliseconds, began, ended);
        best = milliseconds < best ? milliseconds : best;
    }
    if (cudaGetLastError() != cudaSuccess)
        return 1;
    printf("%.4g\n", 1e3 * blocks * BLOCK * ROUNDS * UNROLLED / best);
    return 0;
}
