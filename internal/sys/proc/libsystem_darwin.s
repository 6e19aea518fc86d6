#include "textflag.h"

// Go code cannot take the address of a dynamic symbol, so each gets a jump whose address it can take.
#define BRIDGE(jump, symbol, address) \
	TEXT jump(SB), NOSPLIT, $0-0; \
	JMP symbol(SB); \
	GLOBL address(SB), RODATA, $8; \
	DATA address(SB)/8, $jump(SB)

BRIDGE(pidinfo<>, leash_proc_pidinfo, ·libPIDInfo)
BRIDGE(pidfdinfo<>, leash_proc_pidfdinfo, ·libPIDFDInfo)
BRIDGE(listpids<>, leash_proc_listpids, ·libListPIDs)
BRIDGE(pidrusage<>, leash_proc_pid_rusage, ·libPIDRusage)
BRIDGE(hostuuid<>, leash_gethostuuid, ·libHostUUID)
BRIDGE(action<>, libc_sigaction, ·libSigaction)
BRIDGE(mask<>, libc_pthread_sigmask, ·libSigmask)
BRIDGE(raise<>, libc_raise, ·libRaise)
