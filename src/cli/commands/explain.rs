use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::{Outcome, Rule};
use crate::report::Rules;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A finding's code, or part of one [default: all of them]
    code: Option<String>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let code = self.code.unwrap_or_default().to_lowercase().replace('_', "-");
        let mut rules = Rule::all();
        let exact = rules.iter().any(|rule| rule.code == code);
        rules.retain(|rule| if exact { rule.code == code } else { rule.code.contains(&code) });
        if rules.is_empty() {
            return Err(
                Error::refused(format!("no finding has the code `{code}`")).hint("`lfreview explain` lists them all.")
            );
        }
        session.print(&Rules(rules))?;
        Ok(Outcome::Passed)
    }
}
