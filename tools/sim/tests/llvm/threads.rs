//! The order of waves and groups, which the number of host threads must not change.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use libtest_mimic::Trial;
use waveloom_launch::ElementType;
use waveloom_sim::{FaultKind, Options, Order, RunError};

use crate::{tools, trial};

const GROUPS: u32 = 200;
/// Makes a group long enough for the grid to be split. v1 is 0, v2 is the group and v3 four times that.
const START: &str = "s_movk_i32 s6, 1000; work: s_sub_u32 s6, s6, 1; s_cmp_eq_u32 s6, 0; s_cbranch_scc0 work;
    v_mov_b32 v1, 0; v_mov_b32 v2, s2; v_lshlrev_b32 v3, 2, v2";

/// A kernel of one lane, and the dword that it leaves at each index below `GROUPS`.
type Case = (&'static str, &'static str, fn(u32) -> u32);

#[rustfmt::skip]
const CASES: [Case; 5] = [
    ("independent", "global_store_dword v3, v2, s[4:5]", |index| index),
    ("bytes", "global_store_byte v2, v2, s[4:5]", |index| if index < GROUPS / 4 { 0x0404_0404 * index + 0x0302_0100 } else { 0 }),
    ("last_store_wins", "global_store_dword v1, v2, s[4:5]", |index| if index == 0 { GROUPS - 1 } else { 0 }),
    ("tickets", "v_mov_b32 v4, 3; global_atomic_add v5, v1, v4, s[4:5] offset:1000 sc0; s_waitcnt 0; global_store_dword v3, v5, s[4:5]", |index| 3 * index),
    ("each_waits_for_the_last", "spin: global_load_dword v4, v3, s[4:5]; s_waitcnt 0; v_cmp_ne_u32 vcc, v2, v4; s_cbranch_vccnz spin;
        v_add_u32 v4, 1, v4; global_store_dword v3, v4, s[4:5] offset:4", |index| index),
];

pub fn trials() -> Vec<Trial> {
    let cases = CASES.map(|(name, body, expected)| {
        trial(format!("threads::{name}"), move || {
            let object = tools::assemble(&format!("{START}; {body}"), "gfx942");
            let [one, three] = [1, 3].map(|threads| {
                let (stats, bindings) =
                    tools::run_with(&object, [GROUPS, 1], vec![0; 1024], on(threads)).unwrap();
                assert!(
                    ElementType::U32
                        .elements(bindings.contents(0))
                        .zip(0..GROUPS)
                        .all(|(bits, index)| bits as u32 == expected(index))
                );
                stats
            });
            assert_eq!(one, three);
        })
    });
    let others = [
        trial("threads::report_the_first_fault", report_the_first_fault),
        trial("threads::report_progress", report_progress),
        trial("waves::take_turns", waves_take_turns),
        trial("waves::can_run_backward", waves_can_run_backward),
    ];
    cases.into_iter().chain(others).collect()
}

fn on(threads: usize) -> Options<'static> {
    Options { threads: NonZeroUsize::new(threads), ..Options::default() }
}

/// Group 150 reads through the scalar cache what group 100 stored, and every group from 160 on is out of bounds.
fn report_the_first_fault() {
    let body = "s_cmp_eq_u32 s2, 150; s_cbranch_scc0 on; s_load_dword s6, s[4:5], 400; on: global_store_dword v3, v2, s[4:5]";
    let object = tools::assemble(&format!("{START}; {body}"), "gfx942");
    for threads in [1, 3] {
        let error = tools::run_with(&object, [GROUPS, 1], vec![0; 640], on(threads)).unwrap_err();
        assert!(
            matches!(&error, RunError::Fault(it) if (it.kind, it.group[0]) == (FaultKind::StaleScalarLoad, 150)),
            "{error}"
        );
    }
}

fn report_progress() {
    let reports = Mutex::new(Vec::new());
    let progress = |done| reports.lock().unwrap().push(done);
    tools::run_with(
        &tools::assemble(START, "gfx942"),
        [GROUPS, 1],
        vec![],
        Options { progress: Some(&progress), ..on(2) },
    )
    .unwrap();
    let reports = reports.into_inner().unwrap();
    assert!(
        reports.len() > 2 && reports.is_sorted() && reports.last() == Some(&GROUPS.into()),
        "{reports:?}"
    );
}

/// The first wave spins until the second has stored.
fn waves_take_turns() {
    let body = "v_mov_b32 v1, 0; ds_write_b32 v1, v1; s_waitcnt 0; s_barrier;
        v_readfirstlane_b32 s6, v0; s_cmp_eq_u32 s6, 0; s_cbranch_scc1 spin; ds_write_b32 v1, v0; s_endpgm;
        spin: ds_read_b32 v2, v1; s_waitcnt 0; v_cmp_eq_u32 vcc, 0, v2; s_cbranch_vccnz spin; s_barrier";
    let run = |allow_races| {
        tools::run_with(&tools::assemble(body, "gfx942"), [1, 128], vec![], Options { allow_races, ..on(1) })
    };
    assert!(run(true).unwrap().0.branches > 4);
    assert!(matches!(run(false), Err(RunError::Fault(fault)) if fault.kind == FaultKind::Race));
}

fn waves_can_run_backward() {
    let object = tools::assemble(
        "v_mov_b32 v1, 0; v_lshl_add_u32 v2, s2, 7, v0; global_store_byte v1, v2, s[4:5]",
        "gfx942",
    );
    let last = |order| {
        tools::run_with(&object, [2, 128], vec![0], Options { order, ..on(1) }).unwrap().1.contents(0)[0]
    };
    assert_eq!([Order::Forward, Order::Backward].map(last), [255, 63]);
}
