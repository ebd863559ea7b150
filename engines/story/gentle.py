"""The words of death, violence and marriage, which a tale has only if its request does."""

import re

GRIM = re.compile(
    r"\b(kill\w*|die[sd]?|dying|dead(ly)?|deaths?|deathbed|murder\w*|slay\w*|slew|slain|"
    r"slaughter\w*|perish\w*|corpses?|coffins?|graves?|gravestones?|tombs?|churchyards?|funerals?|"
    r"burial|widow\w*|lifeless|poison\w*|hanged|"
    r"hangman|gallows|execution\w*|executed|behead\w*|strangl\w+|tortur\w+|stab(s|bed|bing)?|"
    r"blood\w*|bleed\w*|bled|wounds|wounded|swords?|sabres?|daggers?|knife|knives|spears?|guns?|"
    r"pistols?|muskets?|bullets?|flog\w*|cudgel\w*|devour\w*|massacre\w*|hell|"
    r"marr(y|ies|ied|ying|iages?)|wed(s|ded|dings?|lock)?|brides?|bridal|bridegrooms?|"
    r"betroth\w*|wife|wives|husbands?|suitors?|woo(s|ed|ers?|ing)?)\b",
    re.I,
)
# Innocent in a written scene ("she shot past"), but seldom so in the old tales.
ROUGH = re.compile(
    r"(shoot\w*|shot|beat(s|en|ing)?|struck|strik(e|es|ing)|blows|fight\w*|fought|battles?|wars?|"
    r"whip\w*|axes?|hatchets?|cut(s|ting)?|chopped|hew\w*|tore|torn|burn(t|ed)|hang|wound|flesh|"
    r"bones|skulls?|punish\w*|destroy\w*|devils?|sweethearts?|lovers?|"
    r"bur(y|ied)|mourn\w*|drown\w*|starv\w+|thrash\w*)('s)?",
    re.I,
)
