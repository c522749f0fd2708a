"""Profanity, slurs and sexual words, which the sampler never writes: these models are shown to classes."""

_ROOTS = """
anal anus arse arsehole ass asshat asshole badass bastard bitch bitchy blowjob boner boob boobie bullshit clit cock
coon crap crappy crappier crappiest cum cunt damn damned dammit dick dickhead dildo douche douchebag douchey dumbass
dyke effing erection erotic fag faggot fuck fucked fucker fuckin fucking gangbang ghetto goddamn goddamned gook hooker
horny jackass jizz kike kickass masturbate masturbating masturbation midget milf motherfucker motherfucking naked nazi
nigga nigger nipple nude nudity orgasm orgasmic orgy penis pimp piss pissed pissing porn porno prick prostitute pussy
rape raped rapist redneck retard retarded semen sex sexual sexually sexy shit shite shithole shitty skank slut slutty
spic stripper tit titties topless tranny twat vagina wanker wetback whore wtf
"""
BLOCKED_WORDS = frozenset(root + ending for root in _ROOTS.split() for ending in ("", "s", "es")) - {"spices"}
