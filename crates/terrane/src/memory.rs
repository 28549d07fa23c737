//! The allocator.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Larger blocks come straight from the system, and go back to it when they are freed.
const LARGEST_POOLED_KIB: libc::c_long = 16 << 10;

/// Under a cap such as `ulimit -v`, what the allocators merely reserve would make us abort before any of our own limits
/// is reached. Call it before the first thread starts.
#[allow(unsafe_code)]
pub fn spare_address_space() {
    mimalloc::option_set(mimalloc::sys::mi_option_arena_max_object_size, LARGEST_POOLED_KIB);
    // The C library, which we hardly use, would reserve 64 MiB for each thread.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes two integers, and no other thread is allocating.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1)
    };
}

/// The runtime allocates before `main`, which would be too late for [`start_on_small_pages`].
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
#[used]
// SAFETY: the section holds pointers to C functions, and this one needs nothing from Rust's runtime.
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = start_on_small_pages;

/// Most commands touch a little of many huge pages, and a virtual machine can take 4 ms to supply each. So the first
/// part of the heap goes without them, and only a run that outgrows it asks for them. The allocator's own switch
/// would also take them from every provider.
#[cfg(target_os = "linux")]
extern "C" fn start_on_small_pages() {
    use mimalloc::sys::{mi_option_allow_thp, mi_option_arena_reserve};
    const FIRST_ARENA_KIB: libc::c_long = 128 << 10;

    let for_first_arena = [(mi_option_allow_thp, 0), (mi_option_arena_reserve, FIRST_ARENA_KIB)];
    let afterwards = for_first_arena.map(|(option, _)| (option, mimalloc::option_get(option)));
    for_first_arena.into_iter().for_each(|(option, value)| mimalloc::option_set(option, value));
    // The allocator's map of its pages has asked already. It is first touched here, and mostly stays empty.
    without_huge_pages(|| drop(std::hint::black_box(Box::new(0_u8))));
    afterwards.into_iter().for_each(|(option, value)| mimalloc::option_set(option, value));
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn without_huge_pages(work: impl FnOnce()) {
    const NONE: libc::c_ulong = 0;
    // SAFETY: both operations take only integers.
    let prctl = |operation, value: libc::c_ulong| unsafe { libc::prctl(operation, value, NONE, NONE, NONE) };
    // If our parent has turned them off, they stay so.
    let turned_off = prctl(libc::PR_GET_THP_DISABLE, 0) == 0 && prctl(libc::PR_SET_THP_DISABLE, 1) == 0;
    work();
    if turned_off {
        prctl(libc::PR_SET_THP_DISABLE, 0);
    }
}
