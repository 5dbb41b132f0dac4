# Tracks three particles along a line and round a ring, by calling the C library.
#
#   julia examples/track.jl build/libdriftkick.so

const LIB = isempty(ARGS) ? "libdriftkick" : abspath(ARGS[1])
const Handle = Ptr{Cvoid}

# dk_run stays as dk_run_default fills it, so all that it needs here is room, with some to spare.
struct Run
    opaque::NTuple{128,UInt64}
end

# dk_particles, over the columns of a matrix: x, px, y, py, zeta and delta.
struct Particles
    count::Csize_t
    coordinate::NTuple{6,Ptr{Cdouble}}
    unused::NTuple{16,Ptr{Cvoid}}  # ids, losses, and any arrays that a later release adds
end

function Particles(z::Matrix{Float64})
    count = size(z, 1)
    Particles(count, ntuple(c -> pointer(view(z, :, c)), 6), ntuple(_ -> C_NULL, 16))
end

check(status) = status == 0 || error(unsafe_string(@ccall LIB.dk_error_message()::Cstring))

"The coordinates, one row a particle, after `turns` turns of a ring or passes of a line."
function track(path, start::Matrix{Float64}, turns)
    z = copy(start)
    lattice, context, tracker, beam = (Ref(C_NULL) for _ in 1:4)
    run = @ccall LIB.dk_run_default(turns::Int32)::Run
    GC.@preserve z try
        check(@ccall LIB.dk_lattice_read(path::Cstring, C_NULL::Handle, lattice::Ref{Handle})::Cint)
        check(@ccall LIB.dk_context_create(C_NULL::Handle, context::Ref{Handle})::Cint)
        check(@ccall LIB.dk_tracker_create(context[]::Handle, lattice[]::Handle, C_NULL::Handle,
                                           tracker::Ref{Handle})::Cint)
        check(@ccall LIB.dk_beam_create(context[]::Handle, size(z, 1)::Csize_t,
                                        beam::Ref{Handle})::Cint)
        check(@ccall LIB.dk_beam_set(beam[]::Handle, 0::Csize_t, Particles(z)::Ref{Particles})::Cint)
        check(@ccall LIB.dk_track(tracker[]::Handle, beam[]::Handle, run::Ref{Run})::Cint)
        check(@ccall LIB.dk_beam_get(beam[]::Handle, 0::Csize_t, Particles(z)::Ref{Particles})::Cint)
    finally
        @ccall LIB.dk_beam_destroy(beam::Ref{Handle})::Cvoid
        @ccall LIB.dk_tracker_destroy(tracker::Ref{Handle})::Cvoid
        @ccall LIB.dk_context_destroy(context::Ref{Handle})::Cvoid
        @ccall LIB.dk_lattice_destroy(lattice::Ref{Handle})::Cvoid
    end
    z
end

function report(title, z)
    println("# ", title, "\nx,px,y,py,zeta,delta")
    foreach(particle -> println(join(particle, ",")), eachrow(z))
end

start = [1e-3  0     0     0     0     0
         0     1e-5  5e-4  0     0     0
         0     0     0     2e-5  1e-3  2e-3]
report("at the start", start)
report("after line.madx", track(joinpath(@__DIR__, "line.madx"), start, 1))
report("after 100 turns of ring.json", track(joinpath(@__DIR__, "ring.json"), start, 100))
