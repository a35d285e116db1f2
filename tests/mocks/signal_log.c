/* Prints "up", and then the number of each signal that it gets, until that is SIGRTMAX. SIGTSTP
 * also stops it. */

#include <signal.h>
#include <stdio.h>

int main(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  setvbuf(stdout, NULL, _IONBF, 0);
  printf("up\n");
  for (int number = 0; number != SIGRTMAX;) {
    number = sigwaitinfo(&all, NULL);
    if (number > 0) printf("%d\n", number);
    if (number == SIGTSTP) raise(SIGSTOP);
  }
  return 0;
}
