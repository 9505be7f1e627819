// Calls malloc from a method that is inlined into a generic function.
extern "C" {
    fn malloc(size: usize) -> *mut u8;
}

pub mod shop {
    pub struct Till(pub usize);

    impl Till {
        #[inline(always)]
        pub fn open(&self) -> bool {
            unsafe { std::ptr::read_volatile(&crate::malloc(self.0)).is_null() }
        }
    }

    #[inline(never)]
    pub fn trade<T: Into<usize>>(size: T) -> bool {
        Till(size.into()).open()
    }
}

fn main() {
    std::process::exit(shop::trade(12345u16) as i32);
}
