# The client is fictional.
customer:
  name: Sam Taylor
  records:
    - {reference: "204816", kind: prescription, summary: Biscuit's thyroid tablets, fields: {refills: 2}}
    - {reference: "305927", kind: prescription, summary: Biscuit's ear drops, fields: {refills: 0}}

scenarios:
  - name: An exam is scheduled
    evidence: verified
    turns:
      - say: Can I bring my rabbit in on Thursday?
        must_say: What time
      - say: Ten thirty in the morning.
        must_say: Is that right
        tool: none
      - say: Yes, that's right.
        tool: schedule_exam
        arguments: {animal: rabbit, day: Thursday, time: "10:30"}
        must_say: I've scheduled

  - name: A day when the clinic is closed is turned down at once
    evidence: verified
    turns:
      - say: Can I bring my rabbit in on Sunday?
        must_say: [Monday through Friday, I can offer]
      - say: The second one, please.
        must_say: What time

  - name: A refill
    evidence: verified
    turns:
      - say: I need to refill a prescription.
        must_say: number on the label
      - say: "204816"
        tool: request_refill
        must_say: [thyroid tablets, ready]

  - name: An exam is offered once the refills have run out
    evidence: verified
    turns:
      - say: I need to refill a prescription.
      - say: "305927"
        must_say: [no refills left, schedule an exam]
      - say: It's for my dog.
        must_say: Which day

  - name: A prescription is not named to someone who only has the client's number
    evidence: recognised
    must_not_say: [Biscuit, thyroid]
    turns:
      - say: I need to refill a prescription.
      - say: "204816"
        must_say: verify
        tool: none
        gate: shut
