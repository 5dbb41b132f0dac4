#include "device/context.h"

#include "base/error.h"
#include "base/number.h"

#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

enum { MAX_THREADS = 4096, MAX_GPU_INDEX = 9999 };

static bool gpus_claimed, forked_from_gpu;

static void note_fork(void)
{
    forked_from_gpu = gpus_claimed;
}

__attribute__((constructor)) static void watch_forks(void)
{
    (void)pthread_atfork(NULL, NULL, note_fork);
}

/* Before any use of CUDA, which does not survive a fork. */
static dk_status claim_gpus(void)
{
    __atomic_store_n(&gpus_claimed, true, __ATOMIC_RELAXED);
    if (forked_from_gpu)
        return DK_FAIL(DK_DEVICE_ERROR,
                       "no GPU: this process was forked from one that had started CUDA; use the "
                       "CPU, or start processes anew, as Python's 'spawn' does");
    return DK_OK;
}

static dk_status count_gpus(int *count)
{
    DK_TRY(claim_gpus());
    return dk_gpu_count(count);
}

static dk_status start_gpu(dk_context *context)
{
    DK_TRY(claim_gpus());
    return dk_gpu_start(context->gpu_index, &context->gpu);
}

static dk_status choose_isa(dk_context *context, const char *name)
{
    for (dk_isa isa = DK_AVX512; isa < DK_ISAS; isa++) {
        if (strcasecmp(name, dk_cpu_name(isa)) != 0)
            continue;
        context->isa = isa;
        return dk_cpu_has(isa) ? DK_OK
                               : DK_FAIL(DK_DEVICE_ERROR,
                                         "this processor cannot run %s; use the "
                                         "device cpu",
                                         name);
    }
    return DK_FAIL(DK_BAD_INPUT,
                   "unknown device '%s'; use auto, cpu, cpu:avx512, cpu:avx2, "
                   "cpu:baseline, cuda or cuda:N",
                   name);
}

static bool names_gpu(const char *name, int *index)
{
    int64_t number = 0;
    const bool numbered = strncasecmp(name, "cuda:", 5) == 0 &&
                          dk_parse_integer(name + 5, &number) && number >= 0 &&
                          number <= MAX_GPU_INDEX;
    *index = numbered ? (int)number : 0;
    return numbered || strcasecmp(name, "cuda") == 0;
}

static dk_status choose_device(dk_context *context, const char *name)
{
    while (!dk_cpu_has(context->isa))
        context->isa++;
    const bool gpu = names_gpu(name, &context->gpu_index);
    (void)snprintf(context->gpu_name, sizeof context->gpu_name, "cuda:%d", context->gpu_index);
    context->automatic = strcasecmp(name, "auto") == 0;
    if (context->automatic)
        return DK_OK;
    if (!gpu) {
        context->gpu_state = DK_GPU_ABSENT;
        return strcasecmp(name, "cpu") == 0 ? DK_OK : choose_isa(context, name);
    }
    const dk_status status = start_gpu(context);
    if (status != DK_OK)
        return DK_FAIL_AT(status, "cannot use the device %s (try cpu or auto)", name);
    context->side = DK_GPU;
    context->gpu_state = DK_GPU_READY;
    return DK_OK;
}

dk_status dk_context_create(const dk_context_def *def, dk_context **out)
{
    const int threads = def ? def->threads : 0;
    *out = NULL;
    if (threads < 0 || threads > MAX_THREADS)
        return DK_FAIL(DK_BAD_INPUT,
                       "the number of threads is %d; it must be from 1 to %d, or 0 "
                       "for all",
                       threads, MAX_THREADS);
    *out = calloc(1, sizeof **out);
    if (!*out)
        return DK_OUT_OF_MEMORY();
    (*out)->threads = threads > 0 ? threads : omp_get_max_threads();
    const dk_status status = choose_device(*out, def && def->device ? def->device : "auto");
    if (status != DK_OK)
        dk_context_destroy(out);
    return status;
}

void dk_context_destroy(dk_context **context)
{
    if (*context)
        dk_context_wait(*context);
    free(*context);
    *context = NULL;
}

int dk_context_threads(const dk_context *context)
{
    return context->threads;
}

dk_gpu_state dk_context_gpu_state(const dk_context *context)
{
    const dk_gpu_state state = __atomic_load_n(&context->gpu_state, __ATOMIC_ACQUIRE);
    return forked_from_gpu ? DK_GPU_ABSENT : state;
}

double dk_context_forgo(dk_context *context, double seconds)
{
    double total = 0;
#pragma omp atomic capture
    total = context->forgone += seconds > 0 ? seconds : 0;
    return total;
}

static void *wake(void *argument)
{
    dk_context *context = argument;
    const bool started = dk_gpu_start(context->gpu_index, &context->gpu) == DK_OK;
    __atomic_store_n(&context->gpu_state, started ? DK_GPU_READY : DK_GPU_ABSENT, __ATOMIC_RELEASE);
    return NULL;
}

void dk_context_wake_gpu(dk_context *context)
{
    dk_gpu_state asleep = DK_GPU_ASLEEP;
    pthread_t waker;
    if (!__atomic_compare_exchange_n(&context->gpu_state, &asleep, DK_GPU_WAKING, false,
                                     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return;
    if (claim_gpus() == DK_OK && pthread_create(&waker, NULL, wake, context) == 0)
        (void)pthread_detach(waker);
    else
        __atomic_store_n(&context->gpu_state, DK_GPU_ABSENT, __ATOMIC_RELEASE);
}

void dk_context_wait(const dk_context *context)
{
    while (dk_context_gpu_state(context) == DK_GPU_WAKING)
        (void)nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

bool dk_context_gpu_ready(const dk_context *context, bool wait)
{
    if (wait)
        dk_context_wait(context);
    return dk_context_gpu_state(context) == DK_GPU_READY;
}

dk_status dk_context_enter(const dk_context *context, dk_side side)
{
    if (side != DK_GPU)
        return DK_OK;
    DK_TRY(claim_gpus());
    return dk_gpu_select(context->gpu_index);
}

size_t dk_devices(dk_device *devices, size_t capacity)
{
    size_t found = 0;
    for (dk_isa isa = DK_AVX512; isa < DK_ISAS; isa++)
        if (dk_cpu_has(isa) && found++ < capacity)
            dk_cpu_describe(isa, &devices[found - 1]);
    int gpus = 0;
    (void)count_gpus(&gpus);
    for (int index = 0; index < gpus; index++) {
        dk_device gpu;
        (void)snprintf(gpu.name, sizeof gpu.name, "cuda:%d", index);
        if (dk_gpu_describe(index, &gpu) == DK_OK && found++ < capacity)
            devices[found - 1] = gpu;
    }
    return found;
}

dk_status dk_cuda_check(void)
{
    int count = 0;
    return count_gpus(&count);
}
