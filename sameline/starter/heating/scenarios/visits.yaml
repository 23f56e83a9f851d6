customer:
  name: Alex Morgan
  records:
    - {reference: V-2041, kind: visit, summary: a service in the morning, fields: {job: service}}

scenarios:
  - name: A booking is read back first
    evidence: verified
    turns:
      - say: Can I book a repair for Tuesday morning?
        must_say: [repair, Tuesday, morning, Is that right]
        tool: none
      - say: Yes, that's right.
        tool: book_visit
        arguments: {job: repair}
        must_say: [You're booked in, Tuesday, morning]

  - name: A booking is corrected at the read-back
    evidence: verified
    turns:
      - say: Please book a boiler service for Monday afternoon.
        must_say: Is that right
      - say: No, make it Thursday instead.
        must_say: Thursday
        must_not_say: Monday
        tool: none
      - say: Yes, that's right.
        tool: book_visit
        arguments: {job: service}
        must_say: [You're booked in, Thursday, afternoon]

  - name: A visit is moved
    evidence: verified
    turns:
      - say: Can I move my appointment to Wednesday afternoon?
        must_say: [a service, Wednesday, afternoon, Is that right]
        tool: none
      - say: Yes, that's right.
        tool: move_visit
        arguments: {visit: V-2041}
        must_say: That's moved

  - name: A visit is cancelled
    evidence: verified
    turns:
      - say: I need to cancel my appointment.
        must_say: [a service, Is that right]
        tool: none
      - say: Yes, that's right.
        tool: cancel_visit
        must_say: I've cancelled

  - name: A request is dropped halfway
    turns:
      - say: I'd like to book an engineer.
        must_say: a repair or a service
      - say: Never mind.
        must_say: dropped that
        tool: none
