// SPDX-License-Identifier: GPL-2.0
//! Spins in a module's function, beneath one that is inlined.

mod shapes {
    #[inline(never)]
    fn leaf(sum: &mut u64) {
        for i in 0..100_000_000 {
            let next = sum.wrapping_mul(31).wrapping_add(i);
            unsafe { std::ptr::write_volatile(sum, next) };
        }
    }

    #[inline(always)]
    pub fn inlined(sum: &mut u64) {
        leaf(sum);
        unsafe { std::ptr::write_volatile(sum, 0) };
    }
}

fn main() {
    shapes::inlined(&mut 1);
}
