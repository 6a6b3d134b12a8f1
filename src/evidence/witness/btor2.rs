//! The witness format of BTOR2 (Niemetz et al., "Btor2, BtorMC and Boolector 3.0", CAV 2018).
//!
//! Invariant: we write exactly the values that the model leaves free. An array's cells are zero
//! unless a line gives them, one by one or all at once with `[*]`.

use std::io::{self, Write};

use vmt::{Array, Sort, Step, System, Term, Terms, Value};

use super::{Assignment, Claim, Line, Refusal, binary, from_binary};

pub(super) fn write(
    out: &mut dyn Write,
    system: &System,
    label: &str,
    steps: &[Step],
) -> io::Result<()> {
    let terms = &system.terms;
    writeln!(out, "sat\n{label}")?;
    for (time, step) in steps.iter().enumerate() {
        let states = system.states.iter().zip(&step.states).enumerate();
        let free: Vec<_> = states
            .filter(|(_, (state, _))| if time == 0 { state.init } else { state.next }.is_none())
            .map(|(position, (state, value))| (position, (&state.variable, value)))
            .collect();
        let inputs = system.inputs.iter().zip(&step.inputs).enumerate().collect();
        for (mark, assignments) in [('#', free), ('@', inputs)] {
            if mark == '@' || time == 0 || !assignments.is_empty() {
                writeln!(out, "{mark}{time}")?;
            }
            for (position, (&variable, value)) in assignments {
                let name = terms.name(variable).unwrap_or_default();
                let nested = || io::Error::other("a BTOR2 witness cannot hold nested arrays");
                for text in spell(value).ok_or_else(nested)? {
                    writeln!(out, "{position} {text} {name}{mark}{time}")?;
                }
            }
        }
    }
    writeln!(out, ".")
}

/// A value in as many lines as it takes.
fn spell(value: &Value) -> Option<Vec<String>> {
    let Some(array) = value.as_array() else {
        return Some(vec![binary(value)?]);
    };
    let default = binary(array.default())?;
    let others = (default.contains('1')).then(|| Some(format!("[*] {default}")));
    let cells = (array.entries())
        .map(|(index, cell)| Some(format!("[{}] {}", binary(index)?, binary(cell)?)));
    others.into_iter().chain(cells).collect()
}

pub(super) fn read(text: &str, system: &System) -> Result<Claim, Refusal> {
    let lines = Line::body(text, ';')?;
    let properties = lines[0].properties(system)?;
    let states: Vec<Term> = system.states.iter().map(|state| state.variable).collect();
    let mut steps: Vec<Assignment> = Vec::new();
    let (mut variables, mut complete): (&[Term], usize) = (&[], 0);
    for &line in lines[1..].iter().filter(|line| !line.text.is_empty()) {
        if let Some(time) = line.text.strip_prefix(['#', '@']) {
            if time.parse() != Ok(complete) {
                return Err(line.expected(time, format!("step {complete}")));
            }
            steps.resize_with(complete + 1, Assignment::default);
            let is_input = line.text.starts_with('@');
            variables = if is_input { &system.inputs } else { &states };
            complete += usize::from(is_input);
        } else if let Some(step) = steps.last_mut() {
            assign(line, &system.terms, variables, step)?;
        } else {
            return Err(line.expected(line.text, "`#0` or `@0`"));
        }
    }
    steps.truncate(complete);
    Ok(Claim {
        properties,
        steps,
        loop_start: None,
    })
}

fn assign(
    line: Line,
    terms: &Terms,
    variables: &[Term],
    step: &mut Assignment,
) -> Result<(), Refusal> {
    let mut fields = line.text.split_whitespace();
    let mut field = || fields.next().unwrap_or(&line.text[line.text.len()..]);
    let word = |digits: &str, sort| {
        let what = || format!("binary digits for {}", terms.describe_sort(sort));
        from_binary(digits, sort).ok_or_else(|| line.expected(digits, what()))
    };
    let position = field();
    let Some(&variable) = (position.parse().ok()).and_then(|one: usize| variables.get(one)) else {
        return Err(line.expected(position, format!("a position below {}", variables.len())));
    };
    let value = match terms.sort(variable) {
        Sort::Array(sort) => {
            let (index, element) = (field(), terms.element_sort(sort));
            let digits = index
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']'));
            let digits = digits.ok_or_else(|| line.expected(index, "an index in brackets"))?;
            let cell = word(field(), element)?;
            let array = match step.values.remove(&variable) {
                Some(Value::Array(array)) => array,
                _ => Array::constant(Value::zero(terms, element)),
            };
            Value::Array(match digits {
                "*" => Array::constant(cell),
                _ => {
                    let index = word(digits, terms.index_sort(sort))?;
                    step.parts.entry(variable).or_default().push(index.clone());
                    array.store(index, cell)
                }
            })
        }
        sort => word(field(), sort)?,
    };
    step.values.insert(variable, value);
    Ok(())
}
