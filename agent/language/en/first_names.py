"""Common first names that are not also everyday words, to tell "i'm dave" from "i'm stuck" where nothing else does."""

import re

FIRST_NAMES = frozenset(
    re.findall(
        r"\S+",
        """aaron abdul adam adrian ahmed aisha alan albert alex alexander alexandra ali alice alison amanda amelia
        amina amir amy ana andrea andrew andy angela anita ann anna anne anthony antonio arthur ashley barbara barry
        becky ben benjamin beth betty bob bobby brenda brian bruce callum cameron carl carlos carol caroline catherine
        charles charlie charlotte chen chloe chris christine christopher claire clare colin connor craig dan daniel
        danielle danny darren dave david debbie deborah denise dennis derek diana diane donald donna dorothy doug dylan
        ed eddie edward elaine elena elizabeth ella ellie emily emma eric ethan eva eve fatima fiona frances francis
        frank fred gareth gary gemma geoff george gill gordon graham greg hannah harry hassan heather helen henry ian
        isabel isabella jack jackie jacob jake james jamie jan jane janet jason jean jeff jen jennifer jenny jeremy
        jess jessica jill jim jimmy jo joan joanna joanne joe john jon jonathan jordan jose joseph josh joshua juan
        judith judy julia julie justin karen kate katherine kathy katie keith kelly ken kevin kim kirsty kyle laura
        lauren lee leo lewis liam lily linda lisa liz louise lucy luis luke lynn maggie margaret maria marie mario mark
        martin mary matt matthew megan mel melissa mia michael michelle mick mike mohammed molly muhammad nancy natalie
        nathan neil nick nicola nicole nigel noah olga oliver olivia omar oscar owen pam pat patricia patrick paul
        paula pauline pete peter phil philip priya rachel raj ravi ray rebecca richard rick rob robert robin roger ron
        rosa rose ross roy ruth ryan sally sam samantha samuel sandra sara sarah scott sean sharon sheila shirley simon
        sofia sophia sophie stephanie stephen steve steven stuart sue susan sylvia ted teresa terry thomas tim tina tom
        tommy tony tracy trevor tyler val vicky victor victoria wayne wei wendy william yusuf zoe""",
    )
)
