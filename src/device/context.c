#include "device/context.h"

#include "base/error.h"
#include "base/number.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_THREADS = 4096, MAX_GPU_INDEX = 9999 };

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
    const dk_status status = dk_gpu_start(context->gpu_index, &context->gpu);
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
        (void)dk_context_gpu_ready(*context, true);
    free(*context);
    *context = NULL;
}

int dk_context_threads(const dk_context *context)
{
    return context->threads;
}

/* Gives the context if the GPU has started, and NULL if not. */
static void *wake(void *argument)
{
    dk_context *context = argument;
    return dk_gpu_start(context->gpu_index, &context->gpu) == DK_OK ? context : NULL;
}

void dk_context_wake_gpu(dk_context *context)
{
    if (context->gpu_state == DK_GPU_ASLEEP)
        context->gpu_state =
            pthread_create(&context->waker, NULL, wake, context) ? DK_GPU_ABSENT : DK_GPU_WAKING;
}

bool dk_context_gpu_ready(dk_context *context, bool wait)
{
    void *started = NULL;
    if (context->gpu_state == DK_GPU_WAKING &&
        (wait ? pthread_join : pthread_tryjoin_np)(context->waker, &started) == 0)
        context->gpu_state = started ? DK_GPU_READY : DK_GPU_ABSENT;
    return context->gpu_state == DK_GPU_READY;
}

dk_status dk_context_enter(const dk_context *context, dk_side side)
{
    return side == DK_GPU ? dk_gpu_select(context->gpu_index) : DK_OK;
}

size_t dk_devices(dk_device *devices, size_t capacity)
{
    size_t found = 0;
    for (dk_isa isa = DK_AVX512; isa < DK_ISAS; isa++)
        if (dk_cpu_has(isa) && found++ < capacity)
            dk_cpu_describe(isa, &devices[found - 1]);
    int gpus = 0;
    (void)dk_gpu_count(&gpus);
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
    return dk_gpu_count(&count);
}
