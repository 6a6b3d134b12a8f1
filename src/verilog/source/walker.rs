//! Walks the block structure of the source (IEEE 1800-2017, annex A) to make its [`Outline`].
//!
//! Expressions and ordinary declarations are stepped over, and their faults left to Yosys. No
//! assertion is stepped over: one that the walk did not understand is refused at the end.

use super::lexer::{Kind, Token};
use super::outline::{
    Arm, Bind, Context, Declaration, Loop, Module, Outline, Process, Scope, Statement, Step, Verb,
};
use super::tokens::{closing, outermost};
use crate::verilog::Error;

/// How deeply blocks may nest, which bounds the walk's recursion.
const MAX_NESTING: usize = 256;

const ENDS: &[&str] = &[
    "end",
    "endcase",
    "endmodule",
    "endinterface",
    "endpackage",
    "endfunction",
    "endtask",
    "endgenerate",
];

/// Tasks that only speak to the user of a simulator.
const MESSAGES: &[&str] = &[
    "$display", "$write", "$strobe", "$monitor", "$info", "$warning", "$error", "$fatal",
];

struct Walker<'t> {
    tokens: &'t [Token],
    position: usize,
    depth: usize,
    /// How many ordinary statements and declarations have been stepped over.
    ordinary: usize,
    outline: Outline<'t>,
}

pub fn outline(tokens: &[Token]) -> Result<Outline<'_>, Error> {
    let mut walker = Walker {
        tokens,
        position: 0,
        depth: 0,
        ordinary: 0,
        outline: Outline::default(),
    };
    walker.outline.scopes.push(Scope::default());
    while walker.position < tokens.len() {
        walker.items(Context::default())?;
        walker.position += 1;
    }
    walker.refuse_strays()?;
    Ok(walker.outline)
}

impl<'t> Walker<'t> {
    fn ahead(&self, distance: usize) -> &'t str {
        let token = self.tokens.get(self.position + distance);
        token.map_or_default(|token| &*token.text)
    }

    fn is_word(&self, distance: usize) -> bool {
        let token = self.tokens.get(self.position + distance);
        token.is_some_and(|token| token.kind == Kind::Word)
    }

    fn error(&self, cause: impl Into<String>) -> Error {
        let position = self.position.min(self.tokens.len() - 1);
        self.tokens[position].place.error(cause)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.ahead(0) == text;
        self.position += usize::from(found);
        found
    }

    fn name(&mut self) -> Result<&'t Token, Error> {
        if !self.is_word(0) {
            return Err(self.error("expected a name"));
        }
        self.position += 1;
        Ok(&self.tokens[self.position - 1])
    }

    /// Steps over parentheses, and gives what they enclose.
    fn group(&mut self) -> Result<&'t [Token], Error> {
        if self.ahead(0) != "(" {
            return Err(self.error("expected `(`"));
        }
        let open = self.position;
        self.position = closing(self.tokens, open)? + 1;
        Ok(&self.tokens[open + 1..self.position - 1])
    }

    /// Steps past the next `end` outside brackets, and gives what came before it.
    fn through(&mut self, end: &str) -> Result<&'t [Token], Error> {
        let rest = &self.tokens[self.position..];
        match outermost(rest).find(|(_, token)| token.is(end) || token.is_any(ENDS)) {
            Some((length, token)) if token.is(end) => {
                self.position += length + 1;
                Ok(&rest[..length])
            }
            _ => Err(self.error(format!("expected `{end}` to end what begins here"))),
        }
    }

    fn block_name(&mut self) {
        if self.ahead(0) == ":" && self.is_word(1) {
            self.position += 2;
        }
    }

    fn at_end(&self) -> bool {
        self.position >= self.tokens.len() || ENDS.contains(&self.ahead(0))
    }

    fn items(&mut self, context: Context) -> Result<(), Error> {
        while !self.at_end() {
            let alone = false;
            self.item(Context { alone, ..context })?;
        }
        Ok(())
    }

    /// Walks items up to the keyword `end`, and gives its position.
    fn block(&mut self, context: Context, end: &str) -> Result<usize, Error> {
        self.items(context)?;
        let position = self.position;
        if !self.eat(end) {
            return Err(self.error(format!("expected `{end}`")));
        }
        self.block_name();
        Ok(position)
    }

    fn scoped(&mut self, context: Context) -> Context {
        self.outline.scopes.push(Scope {
            parent: Some(context.scope),
            ..Scope::default()
        });
        let scope = self.outline.scopes.len() - 1;
        Context { scope, ..context }
    }

    fn item(&mut self, context: Context) -> Result<(), Error> {
        if self.depth == MAX_NESTING {
            return Err(self.error(format!("blocks nest more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let start = self.position;
        while self.ahead(0) == "(" && self.ahead(1) == "*" {
            self.group()?;
        }
        let mut label = None;
        if self.is_word(0) && self.ahead(1) == ":" && self.ahead(0) != "begin" && !self.at_end() {
            label = Some(self.name()?);
            self.position += 1;
        }
        if self.at_end() {
            return Err(self.error("expected a statement"));
        }
        let keyword = &self.tokens[self.position];
        self.position += 1;
        match Verb::of(keyword).filter(|_| self.opens_assertion(0)) {
            Some(verb) => self.assertion(start, label, keyword, verb, context)?,
            None => self.construct(start, keyword, context)?,
        }
        self.depth -= 1;
        Ok(())
    }

    /// Walks whatever `keyword`, which has been stepped over, begins.
    fn construct(&mut self, start: usize, keyword: &Token, context: Context) -> Result<(), Error> {
        let procedure = context.process.map_or(start, |_| context.procedure);
        let context = Context {
            procedure,
            ..context
        };
        let branch = Context {
            conditional: true,
            alone: true,
            ..context
        };
        let procedural = context.process.is_some();
        match &*keyword.text {
            ";" | "`resetall" => {}
            "`default_nettype" => _ = self.name()?,
            "module" | "macromodule" => self.module(start, "endmodule", context)?,
            "interface" => self.module(start, "endinterface", context)?,
            "package" => {
                self.through(";")?;
                let context = self.scoped(context);
                self.block(context, "endpackage")?;
            }
            "generate" => _ = self.block(context, "endgenerate")?,
            "begin" => {
                self.block_name();
                let context = self.scoped(context);
                self.block(context, "end")?;
            }
            "unique" | "unique0" | "priority" => self.item(context)?,
            "if" => self.branches(branch)?,
            "case" | "casez" | "casex" => self.case(branch)?,
            "for" | "foreach" | "while" | "repeat" => {
                let header = self.group()?;
                let (first, repeated) = (self.position, procedural);
                self.item(Context { repeated, ..branch })?;
                if procedural && keyword.is("for") {
                    let body = first..self.position;
                    self.outline.loops.push(Loop {
                        header,
                        body,
                        context,
                    });
                }
            }
            "always" | "always_ff" | "always_comb" | "always_latch" => self.always(context)?,
            "initial" => self.initial(context)?,
            "function" | "task" => {
                self.outline.routines.push((procedure, context.module));
                self.through(";")?;
                let context = Context {
                    process: Some(match keyword.is("task") {
                        true => Process::Task,
                        false => Process::Function,
                    }),
                    repeated: true,
                    ..branch
                };
                self.block(context, &format!("end{}", keyword.text))?;
            }
            "property" | "sequence" if self.is_word(0) => {
                self.declaration(keyword, context)?;
                self.outline.removals.push(start..self.position);
            }
            "default" => {
                self.default(context)?;
                self.outline.removals.push(start..self.position);
            }
            "specify" | "timeunit" | "timeprecision" => {
                self.through(if keyword.is("specify") {
                    "endspecify"
                } else {
                    ";"
                })?;
                self.outline.removals.push(start..self.position);
            }
            "bind" if self.is_word(0) => self.bind(start, context)?,
            "checker" | "clocking" | "program" | "class" | "covergroup" | "primitive"
            | "config"
                if self.is_word(0) =>
            {
                let cause = format!("`{}` declarations are not supported", keyword.text);
                return Err(keyword.place.error(cause));
            }
            "@" | "#" | "##" | "wait" | "forever" | "fork" | "do" | "final" | "expect"
                if !matches!(self.ahead(0), "=" | "<=") =>
            {
                let cause = format!("`{}` is not supported as a statement", keyword.text);
                return Err(keyword.place.error(cause));
            }
            task if procedural && MESSAGES.contains(&task) => {
                self.through(";")?;
                if keyword.is_any(&["$error", "$fatal"]) {
                    match context.process {
                        Some(Process::Always) => self.outline.error_calls.push(&self.tokens[start]),
                        _ => return Ok(()),
                    }
                }
                self.outline.removals.push(start..self.position - 1);
            }
            _ => {
                self.position -= 1;
                self.ordinary += 1;
                let position = self.position;
                let tokens = self.through(";")?;
                self.step(position, tokens, context);
            }
        }
        Ok(())
    }

    fn module(&mut self, start: usize, end: &str, context: Context) -> Result<(), Error> {
        if context.scope != 0 {
            return Err(self.error("nested modules are not supported; is `endmodule` missing?"));
        }
        _ = self.eat("automatic") || self.eat("static");
        let name = self.name()?;
        while self.ahead(0) == "import" {
            self.through(";")?;
        }
        if self.eat("#") {
            self.group()?;
        }
        self.through(";")?;
        if self.outline.module_named(&name.text).is_some() {
            return Err((name.place).error(format!("`{}` is declared twice", name.text)));
        }
        let context = Context {
            module: Some(self.outline.modules.len()),
            ..self.scoped(context)
        };
        let body = self.position..self.block(context, end)?;
        let range = start..self.position;
        self.outline.modules.push(Module { name, range, body });
        Ok(())
    }

    fn step(&mut self, position: usize, tokens: &'t [Token], context: Context) {
        let step = Step {
            position,
            tokens,
            context,
        };
        self.outline
            .steps
            .extend((!tokens.is_empty()).then_some(step));
    }

    /// Steps over the parentheses after `if` or `case`.
    fn condition(&mut self, context: Context) -> Result<(), Error> {
        let position = self.position;
        self.group()?;
        self.step(position, &self.tokens[position..self.position], context);
        Ok(())
    }

    /// Walks one alternative of the choice at this position.
    fn arm(&mut self, choice: usize, branch: Context) -> Result<(), Error> {
        let (arm, parent) = (Some(self.outline.arms.len()), branch.arm);
        self.outline.arms.push(Arm { choice, parent });
        self.item(Context { arm, ..branch })
    }

    fn branches(&mut self, branch: Context) -> Result<(), Error> {
        let choice = self.position;
        loop {
            // A condition counts as part of its arm, since it does not follow the earlier arms.
            let arm = Some(self.outline.arms.len());
            self.condition(Context { arm, ..branch })?;
            self.arm(choice, branch)?;
            if !self.eat("else") {
                return Ok(());
            }
            if !self.eat("if") {
                return self.arm(choice, branch);
            }
        }
    }

    fn case(&mut self, branch: Context) -> Result<(), Error> {
        let choice = self.position;
        self.condition(branch)?;
        let tested = &self.tokens[choice..self.position];
        self.eat("inside");
        while !self.eat("endcase") {
            if self.eat("default") {
                self.eat(":");
            } else {
                let (first, mut unmatched) = (self.position, 1);
                while unmatched > 0 {
                    let label = outermost(self.through(":")?);
                    unmatched += label.filter(|(_, token)| token.is("?")).count();
                    unmatched -= 1;
                }
                let items = &self.tokens[first..self.position - 1];
                self.outline.labels.push((tested, items));
            }
            self.arm(choice, branch)?;
        }
        Ok(())
    }

    fn always(&mut self, context: Context) -> Result<(), Error> {
        let mut edges = 0;
        if self.eat("@") && !self.eat("*") {
            if self.is_word(0) {
                self.name()?;
            } else {
                let is_edge = |token: &&Token| token.is_any(&["posedge", "negedge"]);
                edges = self.group()?.iter().filter(is_edge).count();
            }
        }
        let process = Some(Process::Always);
        self.item(Context {
            process,
            edges,
            ..context
        })
    }

    fn initial(&mut self, context: Context) -> Result<(), Error> {
        let keyword = self.position - 1;
        let (ordinary, statements) = (self.ordinary, self.outline.statements.len());
        let (process, removals) = (Some(Process::Initial), self.outline.removals.len());
        self.item(Context { process, ..context })?;
        if self.outline.statements.len() > statements {
            if self.ordinary == ordinary {
                self.outline.checking_blocks.push(keyword);
            } else {
                self.outline.has_mixed_block = true;
            }
        } else if self.tokens[keyword].unsynthesised {
            let (before, after) = self.tokens.split_at(keyword);
            let is_hidden = |token: &&Token| token.unsynthesised;
            let before = before.iter().rev().take_while(is_hidden);
            let mut region = before.chain(after.iter().take_while(is_hidden));
            if region.all(|token| Verb::of(token).is_none()) {
                self.outline.removals.truncate(removals);
                self.outline
                    .unsynthesised_blocks
                    .push(keyword..self.position);
            }
        }
        Ok(())
    }

    fn declaration(&mut self, keyword: &Token, context: Context) -> Result<(), Error> {
        let name = self.name()?;
        let formals = match self.ahead(0) {
            "(" => self.group()?,
            _ => &[],
        };
        if !self.eat(";") {
            return Err(self.error("expected `;`"));
        }
        let body = match self.through(&format!("end{}", keyword.text))? {
            [body @ .., last] if last.is(";") => body,
            body => body,
        };
        self.block_name();
        let declarations = &mut self.outline.scopes[context.scope].declarations;
        declarations.push(Declaration {
            name,
            formals,
            body,
        });
        Ok(())
    }

    fn default(&mut self, context: Context) -> Result<(), Error> {
        let earlier = if self.eat("disable") && self.eat("iff") {
            let condition = self.through(";")?;
            self.outline.scopes[context.scope]
                .disable
                .replace(condition)
        } else {
            let unsupported = "expected `default clocking [NAME] @(EVENT); endclocking`";
            let clocking = self.eat("clocking");
            self.position += usize::from(self.is_word(0));
            if !(clocking && self.eat("@")) {
                return Err(self.error(unsupported));
            }
            let event = self.group()?;
            if !(self.eat(";") && self.eat("endclocking")) {
                return Err(self.error(unsupported));
            }
            self.block_name();
            self.outline.scopes[context.scope].clock.replace(event)
        };
        match earlier {
            Some([first, ..]) => Err(first.place.error("this default is given again later")),
            _ => Ok(()),
        }
    }

    fn bind(&mut self, start: usize, context: Context) -> Result<(), Error> {
        let target = self.name()?;
        let (bare, after) = (self.is_word(0), self.position);
        self.through(";")?;
        self.outline.binds.push(Bind {
            range: start..self.position,
            target,
            instance: bare.then(|| &self.tokens[after..self.position]),
            context,
        });
        Ok(())
    }

    fn opens_assertion(&self, distance: usize) -> bool {
        ["(", "property", "sequence", "final", "#"].contains(&self.ahead(distance))
    }

    fn assertion(
        &mut self,
        start: usize,
        label: Option<&'t Token>,
        keyword: &'t Token,
        verb: Verb,
        context: Context,
    ) -> Result<(), Error> {
        let concurrent = self.eat("property") || self.eat("sequence");
        _ = self.eat("final") || self.eat("#") && self.eat("0");
        let body = self.group()?;
        if !self.eat(";") {
            if self.ahead(0) != "else" {
                self.action(context)?;
            }
            if verb != Verb::Cover && self.eat("else") {
                self.action(context)?;
            }
        }
        self.outline.statements.push(Statement {
            range: start..self.position,
            label,
            keyword,
            verb,
            concurrent,
            body,
            context,
        });
        Ok(())
    }

    /// Steps over an action block, which is dropped and so must not change the design.
    fn action(&mut self, context: Context) -> Result<(), Error> {
        let (start, ordinary) = (self.position, self.ordinary);
        let outline = &self.outline;
        let (removals, calls) = (outline.removals.len(), outline.error_calls.len());
        let statements = outline.statements.len();
        self.item(context)?;
        self.ordinary = ordinary;
        self.outline.removals.truncate(removals);
        self.outline.error_calls.truncate(calls);
        self.outline.statements.truncate(statements);
        let action = &self.tokens[start..self.position];
        let acts = |(position, token): &(usize, &Token)| {
            let calls_task = token.kind == Kind::Word
                && !token.is_any(&["if", "case"])
                && (action.get(position + 1)).is_some_and(|next| next.is_any(&["(", ";"]));
            calls_task || token.is_any(&["=", "<=", "++", "--"])
        };
        match outermost(action).find(acts) {
            Some((_, token)) => Err(token.place.error(
                "an action block may only call system tasks such as `$error`; is `;` missing?",
            )),
            None => Ok(()),
        }
    }

    fn refuse_strays(&mut self) -> Result<(), Error> {
        let mut statements = self.outline.statements.iter().peekable();
        for (position, token) in self.tokens.iter().enumerate() {
            self.position = position;
            if Verb::of(token).is_some() && self.opens_assertion(1) {
                let found = statements.next_if(|next| std::ptr::eq(next.keyword, token));
                if found.is_none_or(|statement| statement.context.module.is_none()) {
                    let cause = format!("`{}` is not supported here; is `;` missing?", token.text);
                    return Err(token.place.error(cause));
                }
            }
        }
        Ok(())
    }
}
