//! Rules for questions. Each ends once: answered, timed out or failed; and its asker hears which.

use std::time::Duration;

use super::{Batch, CAUTION, check_recipient, checked, deliver, sender};
use crate::bus::{Question, QuestionStatus};
use crate::decide::prompts;
use crate::limits::{
    BUS_MESSAGE_BYTES_MAX, BUS_WAIT_MAX, PENDING_QUESTIONS_MAX, QUESTION_TIMEOUT_DEFAULT,
    QUESTION_TIMEOUT_MAX,
};
use crate::{Event, Problem, Prompt, PromptId, PromptKind, QuestionId, SessionId, Text, age};

pub fn ask(
    batch: &mut Batch,
    to: SessionId,
    text: &Text,
    timeout_seconds: Option<u64>,
    wait_seconds: u64,
) -> Result<(), Problem> {
    let text = checked(text, "question", BUS_MESSAGE_BYTES_MAX)?;
    check_recipient(batch, to)?;
    let timeout = timeout_seconds.map_or(QUESTION_TIMEOUT_DEFAULT, Duration::from_secs);
    if timeout.is_zero() || timeout > QUESTION_TIMEOUT_MAX {
        return Err(Problem::usage("The question's timeout is out of range")
            .hint(format!("Give 1 to {} seconds.", QUESTION_TIMEOUT_MAX.as_secs())));
    }
    let (bus, from, now) = (&batch.state().bus, batch.by(), batch.now());
    if bus.pending().filter(|it| it.from == from).count() >= PENDING_QUESTIONS_MAX {
        return Err(Problem::new(format!("You have {PENDING_QUESTIONS_MAX} questions pending"))
            .hint("Wait for an answer with poll_request before you ask another."));
    }
    // A question for the asker cannot be delivered while it waits, and may be what the other awaits.
    let owes_an_answer = bus
        .pending()
        .any(|it| Some(it.to) == from && prompt_of(batch, it).is_some_and(Prompt::is_unsent));
    let wait = Duration::from_secs(wait_seconds).min(BUS_WAIT_MAX);
    let question = QuestionId(batch.state().seq + 1);
    let heading = format!(
        "Question {question} from {}. Answer within {} with muster's reply_request tool (request \
         \"{question}\"), since nothing else reaches the asker.",
        sender(batch),
        age(timeout),
    );
    let asked = Event::QuestionAsked {
        question,
        text: text.clone(),
        prompt: batch.next_prompt_id(),
        deadline: now.plus(timeout),
        awaited_until: (!wait.is_zero() && !owes_an_answer).then(|| now.plus(wait)),
    };
    batch.in_session(to, asked);
    deliver(batch, to, &format!("{heading} {CAUTION}\n\n{text}"), None)
}

pub fn reply(batch: &mut Batch, id: QuestionId, text: &Text) -> Result<(), Problem> {
    let text = checked(text, "answer", BUS_MESSAGE_BYTES_MAX)?;
    let yours = batch.state().bus.questions.get(&id).filter(|it| Some(it.to) == batch.by());
    let question = yours.cloned().ok_or_else(|| {
        Problem::new(format!("You have not been asked a question {id}"))
            .hint("whoami lists the questions that wait for your answer.")
    })?;
    let too_late = match question.status {
        QuestionStatus::Pending => None,
        QuestionStatus::Answered if question.answer.as_ref() == Some(&text) => return Ok(()),
        QuestionStatus::Answered => Some("has been answered already"),
        QuestionStatus::TimedOut => Some("has timed out"),
        QuestionStatus::Failed => Some("has failed"),
    };
    if let Some(why) = too_late {
        return Err(Problem::new(format!("Question {id} {why}"))
            .hint("If the answer still matters, send it with notify_session, or post a note."));
    }
    let news = format!("Answer to your question {id}, from {}. {CAUTION}\n\n{text}", sender(batch));
    end(batch, &question, &news, |prompt| Event::QuestionAnswered { question: id, text, prompt });
    Ok(())
}

/// Ends a question that cannot be answered any more.
pub fn expire(batch: &mut Batch, id: QuestionId) {
    let Some(question) = batch.state().bus.pending().find(|it| it.question == id).cloned() else {
        return;
    };
    let subject = format!("Your question {id} to {}", question.to);
    if let Some(reason) = question.failure(batch.state()) {
        let news = format!("{subject} has failed: {reason}.");
        end(batch, &question, &news, |prompt| Event::QuestionFailed {
            question: id,
            reason,
            prompt,
        });
    } else if question.deadline <= batch.now() {
        let news = format!("{subject} has timed out with no answer.");
        end(batch, &question, &news, |prompt| Event::QuestionTimedOut { question: id, prompt });
    }
}

/// An asker that no longer waits is sent `news`, and a question still on its way is withdrawn.
fn end(
    batch: &mut Batch,
    question: &Question,
    news: &str,
    event: impl FnOnce(Option<PromptId>) -> Event,
) {
    let is_awaited = question.awaited_until.is_some_and(|until| batch.now() <= until);
    let listener = question.from.filter(|asker| {
        let session = batch.session(*asker);
        !is_awaited
            && session.is_ok_and(|it| {
                it.program.agent().is_some()
                    && prompts::check_room(&it, PromptKind::Relayed).is_ok()
            })
    });
    let carrier = prompt_of(batch, question);
    let cause = carrier.map_or(question.question.0, |prompt| prompt.latest);
    let is_on_its_way = carrier.is_some_and(|prompt| prompt.is_unsent() && !prompt.dispatched);
    let event = event(listener.map(|_| batch.next_prompt_id()));
    match batch.session(question.to) {
        Ok(_) => batch.because_of(Some(cause)).in_session(question.to, event),
        Err(_) => batch.because_of(Some(cause)).in_fleet(event),
    }
    if let Some(asker) = listener {
        // It has room, and the text is within bounds.
        let _ = deliver(batch, asker, news, None);
    }
    if is_on_its_way {
        let reason = format!("question {} ended before it was sent", question.question);
        batch.in_session(question.to, Event::PromptCancelled { prompt: question.prompt, reason });
    }
}

fn prompt_of<'a>(batch: &'a Batch, question: &Question) -> Option<&'a Prompt> {
    batch.state().sessions.get(&question.to)?.prompt(question.prompt)
}
