//! Successor code, compiled in-process by Cranelift.
//!
//! The rules are split among functions of bounded size. Together they read one packed state, append
//! a record for each enabled command, and set a bit for each condition that holds. A record is the
//! packed successor followed by the position of its command.

mod dispatch;
mod expression;

use cranelift_codegen::ir::{AbiParam, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use vmt::{Term, Terms};

use super::Error;
use super::layout::Layout;
use super::rules::{Action, Rule};
use crate::control::Control;

/// Register allocation takes more than linear time, so a function has about this many terms.
const FUNCTION_SIZE: usize = 4000;

/// Takes the state, the inputs, the first free record and the conditions; returns the next free record.
type Function = unsafe extern "C" fn(*const u64, u64, *mut u64, *mut u64) -> *mut u64;

pub(super) struct Native {
    functions: Vec<Function>,
    words: usize,
    /// How many words of records one call may write.
    pub room: usize,
    pub condition_words: usize,
    _code: Code,
}

/// Owns the executable memory. The lock only makes it shareable.
struct Code(std::sync::Mutex<Option<JITModule>>);

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = crate::control::lock(&self.0).take() {
            // SAFETY: the functions are called only through the `Native` that is being dropped.
            unsafe { module.free_memory() }
        }
    }
}

impl Native {
    pub fn compile(
        terms: &Terms,
        layout: &Layout,
        inputs: &[(Term, u32)],
        rules: &[Rule],
        condition_count: usize,
        control: &Control,
    ) -> Result<Native, Error> {
        let verifies = if cfg!(debug_assertions) {
            "true"
        } else {
            "false"
        };
        let flags = [("enable_verifier", verifies), ("opt_level", "none")];
        let builder = JITBuilder::with_flags(&flags, default_libcall_names()).map_err(refused)?;
        let mut module = JITModule::new(builder);
        let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
        let mut handles = Vec::new();
        for part in split(terms, layout, rules) {
            control.checkpoint()?;
            let signature = &mut context.func.signature;
            signature.params = vec![AbiParam::new(types::I64); 4];
            signature.returns = vec![AbiParam::new(types::I64)];
            let handle = module
                .declare_anonymous_function(signature)
                .map_err(refused)?;
            let builder = FunctionBuilder::new(&mut context.func, &mut scratch);
            let emitter = expression::Emitter::new(builder, terms, layout, inputs);
            dispatch::emit(emitter, part).finalize(module.target_config());
            module
                .define_function(handle, &mut context)
                .map_err(refused)?;
            module.clear_context(&mut context);
            handles.push(handle);
        }
        module.finalize_definitions().map_err(refused)?;
        let function = |handle| {
            let address = module.get_finalized_function(handle);
            // SAFETY: it was compiled with this signature, in the C calling convention of the host.
            unsafe { std::mem::transmute::<*const u8, Function>(address) }
        };
        let is_command = |rule: &&Rule| matches!(rule.action, Action::Command(_));
        Ok(Native {
            functions: handles.into_iter().map(function).collect(),
            words: layout.words(),
            // One spare record lets a deadlock repeat even where there is no command.
            room: (rules.iter().filter(is_command).count() + 1) * (layout.words() + 1),
            condition_words: condition_count.div_ceil(64).max(1),
            _code: Code(Some(module).into()),
        })
    }

    /// Writes the records of `state`, and returns how many words they take. Bits of `conditions` are
    /// only ever set.
    #[inline]
    pub fn run(
        &self,
        state: &[u64],
        choice: u64,
        records: &mut [u64],
        conditions: &mut [u64],
    ) -> usize {
        assert!(state.len() >= self.words && records.len() >= self.room);
        assert!(conditions.len() >= self.condition_words);
        let start = records.as_mut_ptr();
        let mut end = start;
        for function in &self.functions {
            // SAFETY: the code reads `words` words of the state, touches `condition_words` words of
            // the conditions, and moves on by one record at most for each command. All were just
            // checked to fit.
            end = unsafe { function(state.as_ptr(), choice, end, conditions.as_mut_ptr()) };
        }
        (end.addr() - start.addr()) / size_of::<u64>()
    }
}

fn refused(error: cranelift_module::ModuleError) -> Error {
    Error::Unsupported(format!("cannot make native code here: {error}"))
}

/// The rules of each function. Those that first test the same variable stay together.
fn split<'rules>(terms: &Terms, layout: &Layout, rules: &'rules [Rule]) -> Vec<Vec<&'rules Rule>> {
    let mut rules: Vec<&Rule> = rules.iter().collect();
    rules.sort_by_cached_key(|rule| rule.selectors(terms).next());
    let (mut parts, mut size) = (Vec::<Vec<&Rule>>::new(), FUNCTION_SIZE);
    for rule in rules {
        if size >= FUNCTION_SIZE {
            parts.push(Vec::new());
            size = 0;
        }
        size += terms.cone(rule.roots()).len() + layout.words();
        parts.last_mut().expect("a part was started").push(rule);
    }
    parts
}
