//! Cycles among a file's functions.

use super::Facts;
use super::facts::Call;
use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

/// The first cycle, by its functions' names with the first repeated, and the line of the call that closes it.
/// With `any_receiver`, a method is taken to be the class's own whatever it is called on, as in `self.next.size()`.
/// With `from`, only what that function leads to counts.
pub fn find<'a>(facts: &'a Facts, from: Option<&str>, any_receiver: bool) -> Option<(Vec<&'a str>, usize)> {
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, function) in facts.functions.iter().enumerate() {
        by_name.entry(&function.name).or_default().push(index);
    }
    let mut edges = vec![Vec::new(); facts.functions.len()];
    for call in &facts.calls {
        // A lambda without a name acts for the function that holds it.
        let caller = facts.scopes(call.function).find(|&index| !facts.functions[index].name.is_empty());
        if let (Some(caller), Some(callee)) = (caller, callee(facts, &by_name, call, any_receiver)) {
            edges[caller].push((callee, call.line));
        }
    }
    let mut reached: Vec<bool> =
        facts.functions.iter().map(|function| from.is_none_or(|name| function.is_called(name))).collect();
    let mut unvisited: Vec<usize> = (0..edges.len()).filter(|&index| reached[index]).collect();
    while let Some(current) = unvisited.pop() {
        let callees = edges[current].iter().map(|&(next, _)| next);
        unvisited.extend(callees.filter(|&next| !std::mem::replace(&mut reached[next], true)));
    }
    (0..edges.len()).filter(|&index| reached[index]).find_map(|start| {
        let mut came_from = HashMap::new();
        let mut queue = VecDeque::from([start]);
        while let Some(current) = queue.pop_front() {
            for &(next, line) in &edges[current] {
                if next == start {
                    let back = std::iter::successors(Some(current), |index| came_from.get(index).copied());
                    let mut names: Vec<&str> = std::iter::once(start)
                        .chain(back)
                        .map(|index| facts.functions[index].name.as_str())
                        .collect();
                    names.reverse();
                    return Some((names, line));
                }
                came_from.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    current
                });
            }
        }
        None
    })
}

fn callee(
    facts: &Facts,
    by_name: &HashMap<&str, Vec<usize>>,
    call: &Call,
    any_receiver: bool,
) -> Option<usize> {
    let scopes: Vec<usize> = facts.scopes(call.function).collect();
    let own_class = scopes.iter().find_map(|&index| facts.functions[index].class.as_deref());
    call.names.iter().find_map(|name| {
        let (class, name) = match name.rsplit_once('.') {
            Some(("self" | "cls", method)) => (Some(own_class?), method),
            Some((_, method)) if any_receiver && own_class.is_some() => (own_class, method),
            Some((class, method)) => (Some(class.trim_end_matches("()")), method),
            None => (None, name.as_str()),
        };
        let nearness = |&index: &usize| match facts.functions[index].parent {
            _ if facts.functions[index].class.as_deref() != class => None,
            Some(parent) => scopes.iter().position(|&scope| scope == parent),
            None => Some(usize::MAX),
        };
        // Of two definitions in one scope, the later one holds.
        let ranked = by_name.get(name)?.iter().filter_map(|index| Some((nearness(index)?, Reverse(*index))));
        ranked.min().map(|(_, Reverse(index))| index)
    })
}
