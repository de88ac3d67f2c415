//! How much a test may cost under a mutant, scaled from what it cost in the probe.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Cost {
    /// Reductions, of the whole VM.
    pub work: u64,
    pub cpu_ms: u64,
    pub clock_us: u64,
}

/// Passing `quick` makes a test a suspect. Only passing `patient` is a timeout.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Limits {
    pub quick: Cost,
    pub patient: Cost,
}

#[derive(Debug, Clone, Copy, Default)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Policy {
    /// A fixed time for every test, in place of the scaled limits.
    pub timeout_ms: Option<u64>,
    /// Scales the default limits.
    pub multiplier: Option<f64>,
}

const QUICK_FLOOR: Cost = Cost {
    work: 400_000,
    cpu_ms: 15,
    clock_us: 250_000,
};
/// The clock outlasts OTP's default timeout of five seconds, which a mutant may wait out and survive.
const PATIENT_FLOOR: Cost = Cost {
    work: 8_000_000,
    cpu_ms: 150,
    clock_us: 6_000_000,
};

impl Policy {
    /// Limits for something that cost `probed`. Starting a VM or compiling varies little with a
    /// mutant, so its work scales less than a `test`'s.
    pub fn limits(&self, probed: Cost, test: bool) -> Limits {
        let quick = scale(probed, 2.0, 3.0, QUICK_FLOOR, 1.0);
        let factor = if test { 10.0 } else { 6.0 };
        let patient = match self.timeout_ms.filter(|_| test) {
            Some(ms) => Cost {
                work: u64::MAX,
                cpu_ms: u64::MAX,
                clock_us: ms.saturating_mul(1000),
            },
            None => scale(
                probed,
                factor,
                8.0,
                PATIENT_FLOOR,
                self.multiplier.unwrap_or(1.0),
            ),
        };
        Limits { quick, patient }
    }
}

fn scale(probed: Cost, work: f64, clock: f64, floor: Cost, all: f64) -> Cost {
    let limit =
        |cost: u64, factor: f64, floor: u64| ((cost as f64 * factor + floor as f64) * all) as u64;
    Cost {
        work: limit(probed.work, work, floor.work),
        cpu_ms: limit(probed.cpu_ms, work, floor.cpu_ms),
        clock_us: limit(probed.clock_us, clock, floor.clock_us),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROBED: Cost = Cost {
        work: 1_000_000,
        cpu_ms: 10,
        clock_us: 10_000,
    };

    #[test]
    fn the_multiplier_scales_what_counts_as_a_timeout() {
        let usual = Policy::default().limits(PROBED, true);
        let doubled = Policy {
            multiplier: Some(2.0),
            timeout_ms: None,
        }
        .limits(PROBED, true);
        assert_eq!(doubled.patient.work, 2 * usual.patient.work);
        assert_eq!(doubled.patient.clock_us, 2 * usual.patient.clock_us);
        assert_eq!(doubled.quick, usual.quick);
    }

    #[test]
    fn a_fixed_timeout_is_the_only_limit_on_a_test_and_spares_the_boot() {
        let policy = Policy {
            multiplier: None,
            timeout_ms: Some(50),
        };
        let patient = policy.limits(PROBED, true).patient;
        assert_eq!((patient.clock_us, patient.work), (50_000, u64::MAX));
        assert_eq!(
            policy.limits(PROBED, false),
            Policy::default().limits(PROBED, false)
        );
    }
}
