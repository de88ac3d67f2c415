//! A clean region is a function's body without its selectors, for when none of them has anything to
//! do. It pays in a loop whose whole body is a few operations, and so mostly selectors.

use super::Writer;
use crate::render::flatten::flatten;
use crate::render::selector;
use crate::render::splice::Layer;
use crate::resolve::CallKind;
use crate::syntax::{Def, Kind, Node};

/// The test for the region costs as much as one selector.
const FEWEST_SELECTORS: usize = 3;

impl<'t> Writer<'_, 't> {
    /// Gives the first and the last mutant of each region.
    pub(super) fn clean_regions(&mut self) -> Vec<(u32, u32)> {
        let file = self.file;
        let defs = file
            .analysis
            .definitions
            .iter()
            .filter_map(|found| file.tree.node(found.node).def());
        defs.filter_map(|def| self.clean_region(def)).collect()
    }

    fn clean_region(&mut self, def: Def<'t>) -> Option<(u32, u32)> {
        let analysis = &self.file.analysis;
        // A copy has one line, so only then does a stack trace through it name the user's.
        let body = def
            .call
            .section("do")
            .filter(|body| !body.text().contains('\n'))?;
        let hosts = self.hosts.range(body.id()..body.ids().end as u32);
        let recurs = |node: Node| {
            let is_own = |kind, name| kind == CallKind::Local && name == def.name();
            analysis
                .callee(node)
                .is_some_and(|callee| is_own(callee.kind, callee.name))
        };
        // A closure made in the copy would outlive a flip, and gates are not counted here.
        let is_simple = |node: Node| {
            !matches!(node.kind(), Kind::Fn | Kind::Stab)
                && !matches!(node.op(), "&" | "=" | "<-")
                && analysis.builtin(node) != Some("match?")
        };
        if hosts.clone().count() < FEWEST_SELECTORS
            || !body.subtree().any(recurs)
            || !body.subtree().all(is_simple)
        {
            return None;
        }
        let numbers = || hosts.clone().flat_map(|(_, host)| host.numbers());
        let range = (numbers().min()?, numbers().max()?);
        let copy = flatten(body.text().to_owned(), body.line())?;
        let around = selector::clean(&self.switch(body), range, &copy);
        self.wrap(Layer::Clean, body, around);
        Some(range)
    }
}
